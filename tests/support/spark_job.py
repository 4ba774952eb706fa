"""Jobs on real Spark, with a separate executor process that unpacks the archive itself."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from support.conda_envs import package_cache
from support.offline import go_offline
from support.process import Arg, Completed
from support.pyspark_install import PySpark
from support.sandbox import run_sandboxed

LOCAL_CLUSTER = "local-cluster[1,1,1024]"

# A cluster whose executor cannot start waits for one for ever.
_GIVE_UP_SECONDS = 300

_DEFAULTS = """\
spark.ui.enabled false
spark.sql.shuffle.partitions 1
spark.task.maxFailures 1
"""


class SparkCluster:
    """A one-executor cluster that keeps all its files under `directory`.

    The package cache and `hidden` (the archive's source) are hidden from driver and executor.
    """

    def __init__(self, spark: PySpark, directory: Path, hidden: Iterable[Arg] = ()) -> None:
        self.spark = spark
        self.directory = directory.resolve()
        self.hidden: list[Arg] = [package_cache(), *hidden]
        # Executors run under $SPARK_HOME/work, so the cached installation cannot be the home.
        self.home = self.directory / "spark-home"
        self.executor_dir = self.home / "work"
        (self.home / "conf").mkdir(parents=True)
        (self.home / "conf/spark-defaults.conf").write_text(_DEFAULTS)
        for name in ("bin", "jars", "python"):
            (self.home / name).symlink_to(spark.home / name)

    def submit(
        self,
        job: Path,
        archive: Path,
        *job_args: Arg,
        alias: str = "environment",
        options: Sequence[Arg] = (),
        check: bool = True,
    ) -> Completed:
        """Runs `job` in client mode with the executors' Python taken from `archive`."""
        return self.run(
            "spark-submit",
            *("--master", LOCAL_CLUSTER),
            *("--archives", f"{archive.absolute().as_uri()}#{alias}"),
            *("--conf", f"spark.pyspark.python=./{alias}/bin/python"),
            *("--conf", f"spark.pyspark.driver.python={self.spark.python}"),
            *options,
            job,
            *job_args,
            check=check,
        )

    def run(self, *command: Arg, check: bool = True, offline: bool = False) -> Completed:
        """Runs any command with this cluster's `spark-submit` on PATH."""
        variables = {
            "HOME": str(self.directory),
            "JAVA_HOME": str(self.spark.java_home),
            # A job ends before the optimising compiler would pay.
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "LANG": "C.UTF-8",
            "PATH": f"{self.home / 'bin'}:{os.defpath}",
            "SPARK_HOME": str(self.home),
            "SPARK_LOCAL_DIRS": str(self.directory / "local"),
            "SPARK_LOCAL_HOSTNAME": "localhost",
            "SPARK_LOCAL_IP": "127.0.0.1",
        }
        return run_sandboxed(
            command,
            cwd=self.directory,
            env=variables,
            hidden=self.hidden,
            check=check,
            timeout=_GIVE_UP_SECONDS,
            preexec_fn=go_offline if offline else None,
        )
