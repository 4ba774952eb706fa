"""`pack --from` an explicit list of the pandas environment"""

import json
from pathlib import Path

from bench.measure import Contender, measure, pipeline
from bench.packers import with_empty_cache
from bench.report import Report, Target
from support.conda_envs import PANDAS, cached_env, conda_program, package_cache
from support.envpack import envpack_binary
from support.process import run as run_command
from support.tiny_env import write

BY_HAND = """
export ENVPACK_CACHE_DIR="$3.cache"
"$1" create -qy -p "$3" --file "$2" && "$4" pack -q -p "$3" -o "$5" && rm -rf "$3" "$3.cache"
"""


def run(scratch: Path, runs: int) -> Report:
    records = [
        json.loads(path.read_text()) for path in cached_env(PANDAS).glob("conda-meta/*.json")
    ]
    urls = sorted((record["url"] for record in records), key=lambda url: "/noarch/" in url)
    lock = write(scratch / "explicit.txt", "\n".join(["@EXPLICIT", *urls, ""]))
    output = scratch / "env.tar.gz"
    start = ["env", f"CONDA_PKGS_DIRS={package_cache()}", "CONDA_REGISTER_ENVS=false"]
    pack = [envpack_binary(), "pack", "-q", "--from", lock, "-o"]
    again = [*start, f"ENVPACK_CACHE_DIR={scratch}/kept", *pack, scratch / "env-{inputs}.tar.gz"]
    run_command(again)
    by_hand = pipeline(BY_HAND, conda_program(), lock, scratch / "env", envpack_binary(), output)
    contenders = [
        Contender("pack --from", with_empty_cache([*start, *pack, output], scratch), output),
        Contender("install, pack and remove", [*start, *by_hand], output),
        Contender("pack --from, unchanged", again),
    ]

    ours, theirs, unchanged = measurements = measure(contenders, runs)

    targets = [
        Target(
            "times the installer and a plain pack", ours.seconds / theirs.seconds, "at most", 1.1
        ),
        Target("seconds for an unchanged file", unchanged.seconds, "under", 0.3),
    ]
    return Report(measurements, targets)
