"""conda-forge python=3.11 pyarrow pandas pip"""

from pathlib import Path

from bench.measure import CORES, measure, warm_page_cache
from bench.packers import Packers, default_targets
from bench.report import Report, Target
from support.conda_envs import PANDAS, cached_env


def run(scratch: Path, runs: int) -> Report:
    packers = Packers(cached_env(PANDAS), scratch)
    warm_page_cache(packers.prefix)
    contenders = [
        packers.envpack(),
        packers.envpack("--slim"),
        packers.envpack("--compress-level", "4"),
        packers.envpack(suffix="tar.zst"),
        packers.conda_pack(),
        packers.conda_pack("-j", str(CORES)),
        packers.pigz(),
        packers.igzip(),
        packers.zstd(),
    ]
    measurements = measure(contenders, runs)

    default, slim, level_4, zst, conda_pack, _, pigz, igzip, zstd = measurements
    targets = [
        *default_targets(default, conda_pack, igzip),
        Target("level 4: times conda-pack's size", level_4.size / conda_pack.size, "at most", 0.85),
        Target(
            "level 4: times as fast as tar | pigz", pigz.seconds / level_4.seconds, "at least", 1.75
        ),
        Target("tar.zst: times as fast as tar | zstd", zstd.seconds / zst.seconds, "at least", 1),
        Target("--slim: times conda-pack's size", slim.size / conda_pack.size, "at most", 0.6),
    ]
    return Report(measurements, targets)
