"""A zip passes through the unpackers of YARN and Spark, which know nothing of links, and runs."""

import json
from pathlib import Path

import pytest

from support.base_pythons import system_base
from support.conda_envs import Recipe, cached_env
from support.demo_wheel import pip_install
from support.envpack import REPOSITORY, pack
from support.probing import BASIC
from support.pyspark_install import pyspark
from support.self_contained import (
    assert_demo_runs,
    assert_self_contained,
    host_files,
    survey_source,
)
from support.spark_job import SparkCluster
from support.unpackers import Unpacker, unpack
from support.worker import Worker, large_scratch

SCIPY = Recipe("scipy36", ("python=3.6", "numpy", "scipy"))
GROUPED_MEAN = REPOSITORY / "tests/jobs/grouped_mean.py"

# Hadoop release: a PySpark that ships its jars, and a Python that conda-forge built that for.
HADOOPS = {"2.7": ("2.4", "3.7"), "3.4": ("4.1", "3.11")}

SOLVE = """
import json, os, ssl, scipy.linalg
libraries = {line.split()[-1] for line in open("/proc/self/maps") if "blas" in line}
solution = scipy.linalg.solve([[2, 0], [0, 4]], [2, 8]).tolist()
bundle = os.path.realpath(ssl.get_default_verify_paths().cafile)
print(json.dumps([solution, bundle, sorted(libraries)]))
"""


@pytest.fixture(params=HADOOPS)
def hadoop(request, monkeypatch):
    # FSDownload starts a chmod for each entry, and by default Java starts a helper to start it.
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Djdk.lang.Process.launchMechanism=VFORK")
    spark = pyspark(*HADOOPS[request.param])
    assert list(spark.home.glob(f"jars/hadoop-*-api-{request.param}.*.jar"))
    return spark


@pytest.fixture(scope="module")
def scratch():
    with large_scratch() as directory:
        yield directory


@pytest.fixture(scope="module")
def venv(demo_wheel, tmp_path_factory):
    base = system_base()
    prefix = base.make_venv(tmp_path_factory.mktemp("zipped") / "venv")
    pip_install(base, prefix / "bin/python", demo_wheel)
    return prefix


@pytest.fixture(scope="module")
def venv_zip(venv, scratch):
    """Without the larger sets of files that no check reads, since each costs a process."""
    unused = ("share/zoneinfo/*", "include/*", "*/lib2to3/*", "*/distutils/*", "*/encodings/*cp*")
    filters = [*(f"--exclude={pattern}" for pattern in unused), "--include=*/Europe/Berlin"]
    return pack(venv, scratch / "venv.zip", *filters)


@pytest.fixture(scope="module")
def scipy_zip(scratch):
    return pack(cached_env(SCIPY), scratch / "scipy.zip")


def test_a_venv_runs_after_fsdownload(hadoop, venv, venv_zip, demo_wheel):
    source = survey_source(system_base(), venv / "bin/python")
    with Worker(hidden=[venv, demo_wheel.parent, *host_files()]) as worker:
        root = worker.link(unpack(hadoop, worker, Unpacker.YARN, venv_zip))

        assert_self_contained(worker, root, source)
        assert_demo_runs(worker, root)


@pytest.mark.wide
def test_scipy_on_python_3_6_runs_after_fsdownload(hadoop, scipy_zip, worker):
    root = worker.link(unpack(hadoop, worker, Unpacker.YARN, scipy_zip))

    solution, bundle, libraries = json.loads(worker.python(SOLVE))

    assert solution == [1, 2]
    assert Path(bundle).is_relative_to(root)
    assert libraries
    assert [path for path in libraries if not Path(path).is_relative_to(root)] == []
    assert worker.run("./environment/bin/f2py", "-v").stdout.strip() == "2"


@pytest.mark.wide
def test_a_pandas_udf_runs_from_a_zip_on_spark_4_1(pandas_env, scratch):
    probes = (*BASIC, "pandas_time_zones")
    archive = pack(pandas_env, scratch / "pandas.zip")
    cluster = SparkCluster(pyspark("4.1", python="3.11"), scratch / "cluster", [pandas_env])
    path = cluster.directory / "report.json"

    cluster.submit(GROUPED_MEAN, archive, path, *probes)

    report = json.loads(path.read_text())
    root = Path(report["executor"]["alias"])
    assert report["means"] == {"1": 1.5, "2": 6.0}
    assert root.is_relative_to(cluster.executor_dir)
    assert Path(report["executor"]["executable"]).is_relative_to(root)
    assert Path(report["executor"]["pandas"]).is_relative_to(root)
    assert report["executor"]["probes"] == dict.fromkeys(probes, "passed")
