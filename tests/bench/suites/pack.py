"""conda-forge python=3.11 pyarrow pandas pip, packed as tar.gz"""

from pathlib import Path

from bench.measure import CORES, Contender, measure, pipeline, warm_page_cache
from bench.report import Report, Target
from support.conda_envs import CONDA_PACK, PANDAS, cached_env
from support.envpack import envpack_binary
from support.process import require_program


def run(scratch: Path, runs: int) -> Report:
    prefix = cached_env(PANDAS)
    output = scratch / "env.tar.gz"
    arguments = ["-q", "-p", prefix, "-o", output]
    conda_pack = [cached_env(CONDA_PACK) / "bin/conda-pack", *arguments]
    pigz = [require_program("pigz", "pigz"), "-4", f"-p{CORES}"]
    igzip = [require_program("igzip", "isal"), "-2", "-c", "-T", str(CORES)]
    tar_into = pipeline('tar -cf - -C "$1" . | "${@:3}" >"$2"', prefix, output)
    contenders = [
        Contender("envpack", [envpack_binary(), "pack", *arguments], output),
        Contender("conda-pack", conda_pack, output),
        Contender(f"conda-pack -j {CORES}", [*conda_pack, "-j", str(CORES)], output),
        Contender("tar | pigz -4", [*tar_into, *pigz], output),
        Contender(f"tar | igzip -2 -T {CORES}", [*tar_into, *igzip], output),
    ]

    warm_page_cache(prefix)
    measurements = measure(contenders, runs)

    ours, theirs = measurements[:2]
    targets = [
        Target("times as fast as conda-pack", theirs.seconds / ours.seconds, "at least", 6),
        Target("times conda-pack's size", ours.size / theirs.size, "at most", 1.10),
        Target("peak MiB", ours.peak_mib, "under", 150),
    ]
    return Report(measurements, targets)
