"""80 MB of text with the build prefix on every line"""

from pathlib import Path

from bench.measure import measure
from bench.packers import Packers
from bench.report import Report, Target
from support.tiny_env import tiny_env, write


def run(scratch: Path, runs: int) -> Report:
    prefix = tiny_env(scratch / "env")
    line = f"{prefix}/lib/a\n"
    write(prefix / "share/paths.txt", line * (80_000_000 // len(line)))
    [ours] = measure([Packers(prefix, scratch).envpack()], runs)
    targets = [
        Target("seconds", ours.seconds, "under", 1),
        Target("peak MiB", ours.peak_mib, "under", 150),
    ]
    return Report([ours], targets)
