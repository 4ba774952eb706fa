"""The main job: a packed environment runs pandas code on a real Spark executor."""

import json
from pathlib import Path

from support.pyspark_install import pyspark
from support.spark_job import SparkCluster

GROUPED_MEAN = Path(__file__).parent / "jobs/grouped_mean.py"


def test_a_pandas_udf_runs_on_the_archives_python(pandas_env, pandas_archive, tmp_path):
    cluster = SparkCluster(pyspark("4.1", python="3.11"), tmp_path, hidden=[pandas_env])

    cluster.submit(GROUPED_MEAN, pandas_archive, tmp_path / "report.json")

    report = json.loads((tmp_path / "report.json").read_text())
    assert report["means"] == {"1": 1.5, "2": 6.0}
    root = Path(report["executor"]["alias"])
    assert root.is_relative_to(cluster.executor_dir)
    assert Path(report["executor"]["executable"]) == root / "bin/python3.11"
    assert Path(report["executor"]["pandas"]).is_relative_to(root)
