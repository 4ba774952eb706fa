"""envpack.configure_spark: jobs on real Spark, and the settings for other masters."""

import os
import sys
import sysconfig
from pathlib import Path

import pytest

from support.base_pythons import base_at
from support.envpack import REPOSITORY, envpack_binary, pack
from support.pyspark_install import pyspark
from support.python_package import PACKAGE_PATH, envpack
from support.spark_job import LOCAL_CLUSTER, SparkCluster
from support.tiny_env import SITE, tiny_env, write
from support.worker import large_scratch

NOTEBOOK = REPOSITORY / "tests/jobs/notebook.py"


def test_a_plain_python_process_runs_jobs_on_the_archive(pandas_env):
    with large_scratch() as home:
        venv = base_at(pandas_env).make_venv(home / "venv")
        write(venv / SITE / "only_in_the_archive.py", "")
        archive = pack(venv, home / "env.tar.gz")
        cluster = SparkCluster(pyspark("4.1"), home, hidden=[venv, pandas_env])
        variables = [f"ENVPACK={envpack_binary()}", f"PYTHONPATH={PACKAGE_PATH}"]
        command = [cluster.spark.python, "-B", NOTEBOOK, archive, LOCAL_CLUSTER, "local[1]"]
        result = cluster.run("env", *variables, *command)
    on_executor, on_driver = map(Path, result.stdout.splitlines())
    assert on_executor.is_relative_to(cluster.executor_dir)
    assert on_driver.is_relative_to(home / ".cache/envpack")
    assert result.stderr.count("call spark.stop() first") == 2


class Builder:
    """Keeps settings where SparkSession.Builder does."""

    def __init__(self, settings: dict[str, str]) -> None:
        self._options = dict(settings)

    def config(self, key: str, value: str) -> None:
        self._options[key] = value


@pytest.fixture
def variables(tmp_path, monkeypatch) -> dict[str, str]:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    values = {"ENVPACK": str(envpack_binary())}
    monkeypatch.setattr(os, "environ", values)
    return values


def archive_of(version: str, directory: Path) -> Path:
    prefix = tiny_env(directory / "env")
    for folder in ("bin", "lib"):
        (prefix / folder / "python3.11").rename(prefix / folder / f"python{version}")
    (prefix / "bin/python").unlink()
    (prefix / "bin/python").symlink_to(f"python{version}")
    return pack(prefix, directory / "my env.tar.gz")


@pytest.fixture(scope="module")
def archive(tmp_path_factory) -> Path:
    return archive_of(sysconfig.get_python_version(), tmp_path_factory.mktemp("matching"))


@pytest.mark.parametrize(
    ("master", "key"),
    [
        ("yarn", "spark.yarn.dist.archives"),
        ("k8s://https://cluster.invalid", "spark.archives"),
        ("spark://cluster.invalid:7077", "spark.archives"),
    ],
)
def test_a_cluster_gets_the_archive_once_beside_the_users_own(
    archive, variables, tmp_path, master, key
):
    builder = Builder({"spark.master": master, key: "data.zip#data"})
    envpack.configure_spark(builder, f"{archive}#py")
    assert envpack.configure_spark(builder, f"{archive}#py", uri="hdfs:///envs/") is builder
    assert builder._options[key] == "data.zip#data,hdfs:///envs/my%20env.tar.gz#py"
    assert variables["PYSPARK_PYTHON"] == "./py/bin/python"
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("master", ["local[*]", "yarn"])
def test_a_driver_of_another_minor_version_is_refused(variables, tmp_path, master):
    other = f"3.{sys.version_info.minor + 1}"
    builder = Builder({"spark.master": master})
    with pytest.raises(envpack.EnvpackError, match="will not start") as caught:
        envpack.configure_spark(builder, archive_of(other, tmp_path))
    assert other in str(caught.value)
    assert sysconfig.get_python_version() in str(caught.value)
    assert builder._options == {"spark.master": master}
    assert "PYSPARK_PYTHON" not in variables


@pytest.mark.usefixtures("variables")
@pytest.mark.parametrize(
    ("settings", "hint"),
    [({}, "builder.master"), ({"spark.remote": "sc://cluster.invalid"}, "envpack.attach")],
)
def test_a_session_that_cannot_be_configured_gets_a_hint(archive, settings, hint):
    with pytest.raises(envpack.EnvpackError, match=hint):
        envpack.configure_spark(Builder(settings), archive)
