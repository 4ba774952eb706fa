"""Made-up environments with many files, and with one large file"""

import random
from dataclasses import replace
from pathlib import Path

from bench.measure import Contender, measure
from bench.packers import Packers
from bench.report import Report, Target


def environment(scratch: Path, name: str) -> tuple[Path, Contender]:
    prefix = scratch / name.replace(" ", "-")
    (prefix / "conda-meta").mkdir(parents=True)
    return prefix, replace(Packers(prefix, scratch).envpack(), name=name)


def many_files(scratch: Path, count: int) -> Contender:
    prefix, contender = environment(scratch, f"{count} files")
    for number in range(count):
        directory = prefix / f"lib/site-packages/package{number // 5000}/part{number // 50}"
        if number % 50 == 0:
            directory.mkdir(parents=True)
        (directory / f"module{number}.py").write_text(f"value = {number}\n" * 60)
    return contender


def one_file(scratch: Path, mebibytes: int) -> Contender:
    prefix, contender = environment(scratch, f"one file of {mebibytes} MiB")
    block = random.Random(1).randbytes(1 << 18) + bytes(3 << 18)
    with (prefix / "data").open("wb") as file:
        for _ in range(mebibytes):
            file.write(block)
    return contender


def run(scratch: Path, runs: int) -> Report:
    contenders = [many_files(scratch, count) for count in (50_000, 500_000)]
    contenders += [one_file(scratch, mebibytes) for mebibytes in (200, 2000)]
    measurements = measure(contenders, runs)

    few, many, small, large = measurements
    targets = [
        Target(
            "time per file at 500,000, to that at 50,000",
            many.seconds / few.seconds / 10,
            "at most",
            1,
        ),
        Target("memory per file, likewise", many.peak_mib / few.peak_mib / 10, "at most", 1),
        # The blocks in flight vary by a few MiB from run to run.
        Target(
            "more MiB for a file ten times the size", large.peak_mib - small.peak_mib, "under", 4
        ),
    ]
    return Report(measurements, targets)
