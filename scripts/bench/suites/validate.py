"""conda-forge python=3.11 pyarrow pandas pip: validating its tar.gz"""

from pathlib import Path

from bench.measure import Contender, measure
from bench.report import Report, Target
from support.conda_envs import PANDAS, cached_env
from support.envpack import envpack_binary, pack


def run(scratch: Path, runs: int) -> Report:
    archive = pack(cached_env(PANDAS), scratch / "env.tar.gz")  # It stays in the page cache.
    contenders = [
        Contender("envpack validate", [envpack_binary(), "validate", archive]),
        Contender("tar tzf", ["tar", "tzf", archive]),
    ]

    ours, theirs = measurements = measure(contenders, runs)

    targets = [
        Target("times as fast as tar tzf", theirs.seconds / ours.seconds, "at least", 2.5),
        Target("peak MiB", ours.peak_mib, "under", 150),
    ]
    return Report(measurements, targets)
