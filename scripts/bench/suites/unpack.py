"""conda-forge python=3.11 pyarrow pandas pip: unpacking its tar.gz"""

from pathlib import Path

from bench.measure import Contender, measure, pipeline
from bench.report import Report, Target
from support.conda_envs import PANDAS, cached_env
from support.envpack import envpack_binary, pack


def run(scratch: Path, runs: int) -> Report:
    archive = pack(cached_env(PANDAS), scratch / "env.tar.gz")  # It stays in the page cache.
    root = scratch / "environment"
    gzip_tar = pipeline('mkdir "$2" && gzip -dc "$1" | tar -xf - -C "$2"', archive, root)
    contenders = [
        Contender("envpack unpack", [envpack_binary(), "unpack", "-q", archive, root], root),
        Contender("gzip -dc | tar x", gzip_tar, root),
    ]

    ours, theirs = measurements = measure(contenders, runs)

    ratio = theirs.seconds / ours.seconds
    return Report(measurements, [Target("times as fast as gzip -dc | tar x", ratio, "at least", 2)])
