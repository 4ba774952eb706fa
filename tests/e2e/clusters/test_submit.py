"""`envpack submit` runs the pandas job with no Python option, under a path with a space."""

import json
import shutil
from pathlib import Path

import pytest

from support.envpack import REPOSITORY, envpack_binary
from support.pyspark_install import pyspark
from support.spark_job import LOCAL_CLUSTER, SparkCluster
from support.worker import large_scratch

GROUPED_MEAN = REPOSITORY / "tests/jobs/grouped_mean.py"
PROBES = ("certificates", "pandas_time_zones")


@pytest.fixture(scope="module")
def home(pandas_archive):
    """It holds the archive, and the cache with the driver's copy."""
    with large_scratch() as scratch:
        directory = scratch / "my files"
        directory.mkdir()
        shutil.copyfile(pandas_archive, directory / "my env.tar.gz")
        yield directory


@pytest.fixture(scope="module")
def cluster(home, pandas_env):
    spark = pyspark("4.1")
    return SparkCluster(spark, home, hidden=[pandas_env, spark.prefix / "bin"])


def root_of_workers(cluster: SparkCluster, master: str) -> Path:
    path = cluster.directory / "report.json"
    path.unlink(missing_ok=True)
    arguments = ["--master", master, GROUPED_MEAN, path, *PROBES]
    cluster.run(envpack_binary(), "submit", "my env.tar.gz", "--", *arguments)

    report = json.loads(path.read_text())
    assert report["means"] == {"1": 1.5, "2": 6.0}
    assert report["executor"]["probes"] == dict.fromkeys(PROBES, "passed")
    root = Path(report["executor"]["executable"]).parents[1]
    assert Path(report["executor"]["pandas"]).is_relative_to(root)
    return root


def test_a_local_master_runs_on_the_cached_copy(cluster, home):
    assert root_of_workers(cluster, "local[2]").parents[1] == home / ".cache/envpack/unpacked"


def test_an_executor_runs_on_the_shipped_archive(cluster):
    assert root_of_workers(cluster, LOCAL_CLUSTER).is_relative_to(cluster.executor_dir)
