"""100 starts of conda-forge python=3.12, with and without the start-up hook"""

from pathlib import Path

from bench.measure import Contender, measure, pipeline, warm_page_cache
from bench.report import Report, Target
from support import process
from support.conda_envs import SMALL, cached_env
from support.envpack import pack

STARTS = 100


def run(scratch: Path, runs: int) -> Report:
    archive = pack(cached_env(SMALL), scratch / "env.tar.gz")
    # ENVPACK_NO_HOOK would still import the hook, so the baseline is a tree without its files.
    without = ["--exclude=00-envpack.*", "--exclude=sitecustomize.*", "--exclude=_envpack_hook.*"]
    loop = f'for _ in {{1..{STARTS}}}; do "$1" -B -c pass || exit; done'
    contenders = []
    for name, options in (("without the hook", without), ("with the hook", [])):
        root = scratch / name
        root.mkdir()
        process.run(["tar", "-xf", archive, "-C", root, *options])
        warm_page_cache(root)
        contenders.append(Contender(name, ["env", "-i", *pipeline(loop, root / "bin/python")]))

    bare, hooked = measurements = measure(contenders, runs)

    added = (hooked.seconds - bare.seconds) / STARTS * 1000
    return Report(measurements, [Target("ms added to each start", added, "under", 3)])
