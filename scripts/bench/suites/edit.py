"""`submit --print` after a one-line edit of a small project"""

import shlex
import shutil
from pathlib import Path

from bench.measure import Contender, measure, pipeline, warm_page_cache
from bench.packers import Packers
from bench.report import Report, Target
from bench.suites.pytorch import PYTORCH
from support.conda_envs import PANDAS, private_env
from support.envpack import envpack_binary
from support.process import run as run_command
from support.projects import install_project


def run(scratch: Path, runs: int) -> Report:
    measurements, targets = [], []
    for recipe in (PANDAS, PYTORCH):
        home = scratch / recipe.name
        prefix, code = private_env(recipe, home / "env"), home / "project/src/app"
        install_project(home / "project", prefix)
        for package in ("json", "tomllib"):  # Real code, of about 2,000 lines.
            source = next(prefix.glob(f"lib/python3*/{package}"))
            shutil.copytree(source, code / package, ignore=shutil.ignore_patterns("__pycache__"))
        warm_page_cache(prefix)
        submit = ["env", f"ENVPACK_CACHE_DIR={home}/cache", envpack_binary(), "submit", "--print"]
        submit += ["-p", prefix, "--upload", home / "store", "--", "--master", "yarn", "job.py"]
        run_command(submit)
        stored = set((home / "store").iterdir())

        edit = pipeline('echo "LINE = $RANDOM" >>"$1"; exec "${@:2}"', code / "edited.py", *submit)
        peer = Packers(prefix, home).conda_pack("--ignore-editable-packages")
        named = Contender(f"{recipe.name}: conda-pack", peer.command, peer.output)
        ours, theirs = measure([Contender(f"{recipe.name}: envpack", edit), named], runs)
        new = sum(path.stat().st_size for path in set((home / "store").iterdir()) - stored) / runs
        if new == 0:
            raise RuntimeError(f"an edit uploaded nothing: {shlex.join(map(str, submit))}")
        measurements += [ours, theirs]
        speed = theirs.seconds / ours.seconds
        targets += [
            Target(f"{recipe.name}: times as fast as conda-pack", speed, "at least", 40),
            Target(f"{recipe.name}: new kB", new / 1000, "under", 100),
            Target(f"{recipe.name}: peak MiB", ours.peak_mib, "under", 150),
        ]
    return Report(measurements, targets)
