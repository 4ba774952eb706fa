"""A cached conda-forge PySpark, and the Java that runs it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from support.conda_envs import Recipe, cached_env
from support.process import UnavailableError, require_program, run

MINIMUM_JAVA = 17


@dataclass(frozen=True)
class PySpark:
    prefix: Path
    home: Path
    java: Path

    @property
    def python(self) -> Path:
        return self.prefix / "bin/python"

    @property
    def hadoop_version(self) -> str:
        [jar] = self.home.glob("jars/hadoop-client-api-*.jar")
        return jar.stem.rpartition("-")[2]

    @property
    def java_home(self) -> Path:
        return self.java.parents[1]


def pyspark(version: str = "4.1", python: str = "3.11") -> PySpark:
    """PySpark `version`. To run jobs, `python` must be the archive's minor version."""
    java = _find_jdk()
    prefix = cached_env(Recipe(f"pyspark-{version}", (f"pyspark={version}", f"python={python}")))
    return PySpark(prefix, prefix / f"lib/python{python}/site-packages/pyspark", java)


def _find_jdk() -> Path:
    """The `java` of a full JDK: running Unpack.java from source needs the compiler."""
    home = os.environ.get("JAVA_HOME")
    javac = Path(home, "bin/javac") if home else require_program("javac", "default-jdk-headless")
    javac = Path(javac).resolve()
    if not javac.exists():
        raise UnavailableError(f"JAVA_HOME={home} is not a JDK")
    result = run([javac, "-version"])
    found = re.search(r"javac (\d+)", result.stdout + result.stderr)
    if found is None or int(found[1]) < MINIMUM_JAVA:
        raise UnavailableError(f"Spark needs Java {MINIMUM_JAVA} or later, and {javac} is older")
    return javac.with_name("java")
