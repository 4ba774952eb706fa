"""conda-forge python=3.11 pyarrow pandas pip, packed as zip"""

from pathlib import Path

from bench.measure import Contender, measure, pipeline, warm_page_cache
from bench.report import Report, Target
from support.conda_envs import PANDAS, cached_env
from support.envpack import envpack_binary
from support.process import require_program


def run(scratch: Path, runs: int) -> Report:
    prefix = cached_env(PANDAS)
    output = scratch / "env.zip"
    # conda-pack is no contender: it refuses to zip this environment.
    zip_r = pipeline('cd "$2" && "$1" -qr "$3" .', require_program("zip", "zip"), prefix, output)
    contenders = [
        Contender("envpack", [envpack_binary(), "pack", "-q", "-p", prefix, "-o", output], output),
        Contender("zip -r", zip_r, output),
    ]

    warm_page_cache(prefix)
    ours, theirs = measurements = measure(contenders, runs)

    targets = [
        Target("times as fast as zip -r", theirs.seconds / ours.seconds, "at least", 12),
        Target("times the size of zip -r", ours.size / theirs.size, "under", 1),
    ]
    return Report(measurements, targets)
