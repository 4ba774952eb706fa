"""conda-forge python=3.11 pyarrow pandas pip: unpacking its tar.gz"""

from pathlib import Path

from bench.measure import Contender, measure, pipeline
from bench.packers import Packers
from bench.report import Report, Target
from support.conda_envs import PANDAS, cached_env
from support.envpack import envpack_binary, pack
from support.process import run as run_command


def run(scratch: Path, runs: int) -> Report:
    archive = pack(cached_env(PANDAS), scratch / "env.tar.gz")  # It stays in the page cache.
    root = scratch / "environment"
    slim = pack(cached_env(PANDAS), scratch / "slim.tar.gz", "--slim")
    (scratch / "peer").mkdir()
    peer = Packers(cached_env(PANDAS), scratch / "peer").conda_pack()
    run_command(peer.command)
    contenders = [
        Contender("envpack unpack", [envpack_binary(), "unpack", "-q", archive, root], root)
    ]
    for name, path in (("default", archive), ("--slim", slim), ("conda-pack's", peer.output)):
        gzip_tar = pipeline('mkdir "$2" && gzip -dc "$1" | tar -xf - -C "$2"', path, root)
        contenders.append(Contender(f"gzip -dc | tar x: {name}", gzip_tar, root))

    measurements = measure(contenders, runs)

    ours, default, small, theirs = (measurement.seconds for measurement in measurements)
    targets = [
        Target("times as fast as gzip -dc | tar x", default / ours, "at least", 2),
        Target("--slim: times as fast to unpack as conda-pack's", theirs / small, "at least", 2),
    ]
    return Report(measurements, targets)
