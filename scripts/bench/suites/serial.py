"""The share of packing the pandas environment that more cores cannot shorten"""

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench.measure import CORES, Measurement, measure, warm_page_cache
from bench.packers import Packers
from bench.report import Report, Target
from support.conda_envs import PANDAS, cached_env
from support.process import Arg, UnavailableError


def working_threads(pid: int) -> int:
    """All but the one that only waits for the disk."""
    count = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            count += (task / "comm").read_text() != "flush\n"
    return count


def seconds_with_one_thread(command: Sequence[Arg]) -> float:
    """envpack's other threads exist only while they have work. Waiting for the disk counts too."""
    alone, before = 0.0, time.perf_counter()
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            is_alone = working_threads(process.pid) == 1
            time.sleep(0.001)
            now = time.perf_counter()
            alone += now - before if is_alone else 0
            before = now
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return alone


def seconds_to_write(archive: Path) -> float:
    """Threads take turns to append to the output, which would be the limit on many cores."""
    data, block = memoryview(archive.read_bytes()), 1 << 18
    archive.unlink()
    with archive.open("wb", buffering=0) as file:
        start = time.perf_counter()
        for at in range(0, len(data), block):
            file.write(data[at : at + block])
        seconds = time.perf_counter() - start
    archive.unlink()
    os.sync()
    return seconds


def run(scratch: Path, runs: int) -> Report:
    if CORES < 2:
        raise UnavailableError("the serial share takes two cores to measure")
    packers = Packers(cached_env(PANDAS), scratch)
    warm_page_cache(packers.prefix)
    parallel, single = packers.envpack(), packers.envpack("-j", "1")
    single = replace(single, command=["taskset", "1", *single.command])
    measurements = measure([single, parallel], runs)

    samples = [
        (seconds_with_one_thread(parallel.command), seconds_to_write(parallel.output))
        for _ in range(runs)
    ]
    alone, writing = map(statistics.median, zip(*samples, strict=True))
    measurements.append(Measurement("with one thread alive", alone, 0, None))
    measurements.append(Measurement("writing the output", writing, 0, None))
    share = 100 * (alone + writing) / measurements[0].seconds
    return Report(measurements, [Target("per cent that is serial", share, "under", 10)])
