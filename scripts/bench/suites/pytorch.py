"""conda-forge pytorch-cpu scikit-learn pandas pyarrow matplotlib-base"""

from pathlib import Path

from bench.measure import measure, warm_page_cache
from bench.packers import Packers, other_targets
from bench.report import Report
from support.conda_envs import Recipe, cached_env

PYTORCH = Recipe("pytorch", ("pytorch-cpu", "scikit-learn", "pandas", "pyarrow", "matplotlib-base"))


def run(scratch: Path, runs: int) -> Report:
    packers = Packers(cached_env(PYTORCH), scratch)
    warm_page_cache(packers.prefix)
    measurements = measure([packers.envpack(), packers.conda_pack(), packers.igzip()], runs)
    return Report(measurements, other_targets(*measurements))
