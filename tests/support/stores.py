"""A real HDFS and a real S3 server, in a network that has only loopback."""

from __future__ import annotations

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from support.conda_envs import Recipe, cached_env
from support.offline import go_offline
from support.process import Arg, Completed, require_program, run
from support.pyspark_install import pyspark
from support.tiny_env import write

JAVA_8 = Recipe("java8", ("openjdk=8",))
STORES = Recipe("stores", ("seaweedfs", "rclone", "awscli"))
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


class Network:
    """Commands that start here reach each other, and nothing else. Use it as a context manager."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.variables = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8"}
        self._processes = [subprocess.Popen(["sleep", "infinity"], preexec_fn=go_offline)]
        self._enter = [require_program("nsenter", "util-linux"), "--net", "--uts"]
        self._enter += ["--user", "--preserve-credentials"] if os.geteuid() else []
        self._enter += ["--target", str(self._processes[0].pid)]

    def __enter__(self) -> Network:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            process.wait()

    def run(self, *command: Arg, check: bool = True) -> Completed:
        words = [*self._enter, *command]
        return run(words, env=self.variables, cwd=self.home, check=check, timeout=120)

    def start(self, *command: Arg) -> subprocess.Popen:
        with (self.home / "log").open("a") as log:
            process = subprocess.Popen(
                [*self._enter, *command],
                env=self.variables,
                cwd=self.home,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process

    def wait_until(self, *command: Arg) -> None:
        deadline = time.monotonic() + 90
        while self.run(*command, check=False).returncode != 0:
            assert time.monotonic() < deadline, (self.home / "log").read_text()[-4000:]
            time.sleep(0.5)


def _hadoop_xml(settings: dict[str, object]) -> str:
    rows = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
    return f"<configuration>{''.join(rows)}</configuration>"


@contextlib.contextmanager
def hdfs(home: Path) -> Iterator[Network]:
    """The servers come from Spark 2.4's jars. The client on PATH is Spark 4.1."""
    jars = next(
        cached_env(Recipe("pyspark-2.4", ("pyspark=2.4", "python=3.7"))).glob("lib/**/jars")
    )
    conf, spark = home / "conf", pyspark("4.1")
    for name in ("hdfs", "datanode", "static"):
        (conf / "webapps" / name).mkdir(parents=True)
    core = {"fs.defaultFS": "hdfs://localhost:8020", "hadoop.tmp.dir": home / "data"}
    write(conf / "core-site.xml", _hadoop_xml(core))
    write(
        conf / "hdfs-site.xml", _hadoop_xml({"dfs.webhdfs.enabled": "false", "dfs.replication": 1})
    )
    java = [cached_env(JAVA_8) / "bin/java", "-cp", f"{conf}:{jars}/*"]
    server = "org.apache.hadoop.hdfs.server."
    with Network(home) as network:
        network.variables |= {
            "HADOOP_CONF_DIR": str(conf),
            "JAVA_HOME": str(spark.java_home),
            "JAVA_TOOL_OPTIONS": QUICK_JAVA,
            "PATH": f"{spark.home}/bin:{os.defpath}",
            "SPARK_HOME": str(spark.home),
        }
        network.run(*java, server + "namenode.NameNode", "-format", "-force")
        network.start(*java, server + "namenode.NameNode")
        network.start(*java, server + "datanode.DataNode")
        put = ["spark-class", "org.apache.hadoop.fs.FsShell", "-put", "-f"]
        network.wait_until(*put, conf / "core-site.xml", "/ready")
        yield network


@contextlib.contextmanager
def s3(home: Path) -> Iterator[Network]:
    """SeaweedFS, with the bucket `bucket`. No client is on PATH."""
    programs = cached_env(STORES) / "bin"
    keys = '{"accessKey": "key", "secretKey": "secret"}'
    user = (
        f'{{"name": "me", "credentials": [{keys}], "actions": ["Admin", "Read", "Write", "List"]}}'
    )
    write(home / "s3.json", f'{{"identities": [{user}]}}')
    (home / "data").mkdir()
    with Network(home) as network:
        network.variables |= {
            "AWS_ACCESS_KEY_ID": "key",
            "AWS_SECRET_ACCESS_KEY": "secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": "http://127.0.0.1:8333",
            "RCLONE_S3_ENDPOINT": "http://127.0.0.1:8333",
            "RCLONE_S3_PROVIDER": "SeaweedFS",
        }
        network.start(
            *(programs / "weed", "server", "-ip=127.0.0.1", f"-dir={home}/data", "-s3"),
            *(f"-s3.config={home}/s3.json", "-master.volumeSizeLimitMB=256", "-volume.max=30"),
        )
        rclone = [programs / "rclone", "--retries=1", "--low-level-retries=1"]
        network.wait_until(*rclone, "copyto", home / "s3.json", ":s3,env_auth:bucket/ready")
        yield network
