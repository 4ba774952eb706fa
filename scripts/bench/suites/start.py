"""500 starts of programs of conda-forge python=3.12, installed and from an archive"""

from pathlib import Path

from bench.measure import Contender, measure, pipeline, warm_page_cache
from bench.report import Report, Target
from support import process
from support.conda_envs import SMALL, private_env
from support.envpack import pack

STARTS = 500
# Each command, and the milliseconds that packing may add to it.
COMMANDS = (("bzip2 </dev/null", 0.5), ("python -c pass", 1.5))


def run(scratch: Path, runs: int) -> Report:
    installed, unpacked = private_env(SMALL, scratch / "installed"), scratch / "unpacked"
    process.run([installed / "bin/python", "-c", "pass"])  # It writes any bytecode that it lacks.
    unpacked.mkdir()
    process.run(["tar", "-xf", pack(installed, scratch / "env.tar.gz"), "-C", unpacked])
    warm_page_cache(scratch)
    contenders = []
    for command, _ in COMMANDS:
        loop = f'for _ in {{1..{STARTS}}}; do "$1"/bin/{command} >/dev/null || exit; done'
        for root in (installed, unpacked):
            name = f"{command}, {root.name}"
            contenders.append(Contender(name, ["env", "-i", *pipeline(loop, root)]))

    measurements = measure(contenders, runs)

    seconds = iter(measurement.seconds for measurement in measurements)
    targets = [
        Target(f"ms added to {command}", (after - before) / STARTS * 1000, "under", limit)
        for (command, limit), before, after in zip(COMMANDS, seconds, seconds, strict=True)
    ]
    return Report(measurements, targets)
