"""A venv's archive runs a job on a real Spark executor that has no Python of its own."""

import json
from pathlib import Path

from support.base_pythons import SYSTEM_VERSION, system_base
from support.demo_wheel import CHECKSUM, pip_install
from support.envpack import REPOSITORY, pack
from support.pyspark_install import pyspark
from support.self_contained import host_files
from support.spark_job import SparkCluster

JOB = REPOSITORY / "tests/jobs/venv_checksum.py"


def test_a_task_uses_a_package_of_the_venv_and_a_py_files_module(demo_wheel, tmp_path):
    base = system_base()
    venv = base.make_venv(tmp_path / "venv")
    pip_install(base, venv / "bin/python", demo_wheel)
    archive = pack(venv, tmp_path / "venv.tar.gz")
    shipped = tmp_path / "shipped.py"
    shipped.write_text("def add(a, b):\n    return a + b\n")
    hidden = [venv, demo_wheel.parent, *host_files()]
    cluster = SparkCluster(pyspark("4.1", python=SYSTEM_VERSION), tmp_path / "cluster", hidden)

    cluster.submit(JOB, archive, tmp_path / "report.json", options=["--py-files", shipped])

    report = json.loads((tmp_path / "report.json").read_text())
    root = Path(report["alias"])
    assert root.is_relative_to(cluster.executor_dir)
    assert Path(report["executable"]) == root / f"bin/python{SYSTEM_VERSION}"
    assert Path(report["demo"]).is_relative_to(root)
    assert report["answer"] == CHECKSUM + 1
    assert report["authorities"] > 50
