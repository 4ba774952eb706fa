"""Spark's real YARN client hands a mock ResourceManager what `submit` promised."""

import os
import zipfile

import pytest

from support.envpack import REPOSITORY, envpack_binary, pack
from support.process import run
from support.pyspark_install import pyspark
from support.spark_job import SparkCluster
from support.tiny_env import tiny_env, write


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    spark, directory = pyspark("4.1"), tmp_path_factory.mktemp("classes")
    source = REPOSITORY / "tests/support/ResourceManager.java"
    run(
        [
            spark.java.with_name("javac"),
            "-proc:none",
            "-cp",
            spark.home / "jars/*",
            "-d",
            directory,
            source,
        ]
    )
    return f"{directory}:{spark.home}/jars/*"


@pytest.mark.parametrize(
    ("wrapped", "mode", "own"),
    [
        (False, "cluster", False),
        (False, "client", True),
        (True, "client", False),
        (True, "cluster", True),
    ],
)
def test_it_localizes_the_archive_and_names_its_python(classes, tmp_path, wrapped, mode, own):
    cluster = SparkCluster(pyspark("4.1"), tmp_path)
    archive = pack(tiny_env(tmp_path / "env"), tmp_path / "my env.tar.gz")
    defaults = f"spark.master yarn\nspark.submit.deployMode {mode}\nspark.yarn.jars local:/jars/*\n"
    expected = {"environment", "__spark_conf__"}
    if own:
        for key, name in (("spark.archives", "models"), ("spark.yarn.dist.archives", "tables")):
            zipfile.ZipFile(tmp_path / f"{name}.zip", "w").close()
            defaults += f"{key} {tmp_path}/{name}.zip#{name}\n"
            expected.add(name)
    conf = tmp_path / "etc/spark" if wrapped else cluster.home / "conf"
    write(conf / "spark-defaults.conf", defaults + "spark.ui.enabled false\n")
    write(tmp_path / "hadoop/yarn-site.xml", "<configuration/>")
    variables = [f"HADOOP_CONF_DIR={tmp_path}/hadoop"]
    if wrapped:
        script = f"#!/bin/sh\nexport SPARK_HOME={cluster.home} SPARK_CONF_DIR={conf}\n"
        write(
            tmp_path / "usr/bin/spark-submit", script + 'exec "$SPARK_HOME/bin/spark-submit" "$@"\n'
        ).chmod(0o755)
        variables = ["-u", "SPARK_HOME", *variables, f"PATH={tmp_path}/usr/bin:{os.defpath}"]
    job = write(tmp_path / "job.py", "import pyspark; pyspark.SparkContext()")
    submit = [
        envpack_binary(),
        "submit",
        archive,
        "--driver-python",
        cluster.spark.python,
        "--",
        job,
    ]
    manager = [cluster.spark.java, "-cp", classes, "ResourceManager", tmp_path / "localized"]

    result = cluster.run("env", *variables, *manager, *submit, check=False, offline=True)

    assert "this ResourceManager runs nothing" in result.stdout + result.stderr
    archives = tmp_path / "localized/ARCHIVE"
    assert {path.name for path in archives.iterdir()} == expected
    assert (archives / "environment").read_bytes() == archive.read_bytes()
    with zipfile.ZipFile(archives / "__spark_conf__") as files:
        settings = files.read("__spark_conf__.properties").decode().splitlines()
    driver = "./environment/bin/python" if mode == "cluster" else cluster.spark.python
    assert "spark.pyspark.python=./environment/bin/python" in settings
    assert f"spark.pyspark.driver.python={driver}" in settings
