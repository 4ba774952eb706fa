"""The share of packing the pandas environment that more cores cannot shorten"""

from dataclasses import replace
from pathlib import Path

from bench.measure import CORES, Contender, measure, warm_page_cache
from bench.packers import Packers
from bench.report import Report, Target
from support.conda_envs import PANDAS, cached_env
from support.envpack import pack
from support.process import UnavailableError


def run(scratch: Path, runs: int) -> Report:
    if CORES < 2:
        raise UnavailableError("the serial share takes two cores to measure")
    packers = Packers(cached_env(PANDAS), scratch)
    warm_page_cache(packers.prefix)
    alone = packers.envpack("-j", "1")
    alone = replace(alone, command=["taskset", "1", *alone.command])
    archive, copy = pack(packers.prefix, scratch / "made.tar.gz"), scratch / "copy"
    # Threads take turns to write the output. That overlaps with other work, so it does not show in
    # the speed-up on few cores.
    writing = Contender(
        "copying the archive", ["dd", f"if={archive}", f"of={copy}", "bs=256K"], copy
    )
    measurements = measure([alone, packers.envpack(), writing], 3 * runs)

    one, all_cores, written = (measurement.seconds for measurement in measurements)
    karp_flatt = (all_cores / one - 1 / CORES) / (1 - 1 / CORES)
    targets = [
        Target("per cent that is serial (Karp-Flatt)", 100 * karp_flatt, "under", 10),
        Target("per cent that is written in turn", 100 * written / one, "under", 10),
    ]
    return Report(measurements, targets)
