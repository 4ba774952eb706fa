"""The main job: a packed environment runs pandas code on a real Spark executor."""

import json
from pathlib import Path

import pytest

from support.envpack import REPOSITORY
from support.probing import BASIC
from support.pyspark_install import pyspark
from support.spark_job import SparkCluster

GROUPED_MEAN = REPOSITORY / "tests/jobs/grouped_mean.py"
PROBES = (*BASIC, "pandas_time_zones")


@pytest.fixture(scope="module")
def cluster(pandas_env, tmp_path_factory):
    directory = tmp_path_factory.mktemp("cluster")
    return SparkCluster(pyspark("4.1", python="3.11"), directory, hidden=[pandas_env])


@pytest.fixture(scope="module")
def report(cluster, pandas_archive):
    path = cluster.directory / "report.json"
    cluster.submit(GROUPED_MEAN, pandas_archive, path, *PROBES)
    return json.loads(path.read_text())


def test_a_pandas_udf_runs_on_the_archives_python(cluster, report):
    assert report["means"] == {"1": 1.5, "2": 6.0}
    root = Path(report["executor"]["alias"])
    assert root.is_relative_to(cluster.executor_dir)
    assert Path(report["executor"]["executable"]) == root / "bin/python3.11"
    assert Path(report["executor"]["pandas"]).is_relative_to(root)


def test_a_task_has_certificates_time_zones_and_native_tools(report):
    assert report["executor"]["probes"] == dict.fromkeys(PROBES, "passed")
