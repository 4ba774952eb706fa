"""The real unpackers of YARN and Spark, run from a PySpark's jars."""

from __future__ import annotations

import enum
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.process import Arg, run
from support.pyspark_install import PySpark
from support.worker import Worker

_DRIVER = Path(__file__).with_name("Unpack.java")


class Unpacker(enum.Enum):
    # org.apache.hadoop.yarn.util.FSDownload. Without libhadoop it forks a chmod for every
    # entry, so give it small archives.
    YARN = "yarn"
    # org.apache.spark.util.Utils.unpack, from Spark 3.1.
    SPARK = "spark"


@dataclass(frozen=True)
class Unpacked:
    root: Path  # for Worker.link
    error: str | None  # the Java exception and its causes


def unpack_all(
    spark: PySpark, worker: Worker, requests: Sequence[tuple[Unpacker, Path]]
) -> list[Unpacked]:
    """Unpacks each (unpacker, archive) into the worker's file cache, all in one JVM."""
    report = worker.new_cache_entry() / "report"
    arguments: list[Arg] = []
    roots = []
    for unpacker, archive in requests:
        entry = worker.new_cache_entry()
        # FSDownload refuses a public resource unless everyone can read it and reach it.
        upload = Path(shutil.copyfile(archive, entry / archive.name))
        upload.chmod(0o644)
        directory = entry / "unpacked"
        if unpacker is Unpacker.SPARK:  # FSDownload makes its own
            directory.mkdir()
            directory.chmod(0o755)
        arguments += [unpacker.value, upload, directory]
        roots.append(directory / archive.name)

    run([spark.java, "-cp", spark.home / "jars/*", _DRIVER, report, *arguments], umask=0o022)
    errors = report.read_text(encoding="utf-8").splitlines()
    return [Unpacked(root, error or None) for root, error in zip(roots, errors, strict=True)]


def unpack(spark: PySpark, worker: Worker, unpacker: Unpacker, archive: Path) -> Path:
    """Unpacks one archive, which must succeed, and returns its root."""
    [result] = unpack_all(spark, worker, [(unpacker, archive)])
    assert result.error is None, result.error
    return result.root
