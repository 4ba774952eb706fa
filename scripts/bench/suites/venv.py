"""A bare venv, with its interpreter, on each kind of base"""

import contextlib
from pathlib import Path

from bench.measure import Contender, measure
from bench.report import Report, Target
from support.base_pythons import (
    SYSTEM_VERSION,
    conda_base,
    pyenv_base,
    pyenv_versions,
    system_base,
)
from support.envpack import envpack_binary, pack
from support.process import UnavailableError


def run(scratch: Path, runs: int) -> Report:
    bases = {f"system {SYSTEM_VERSION}": system_base()}
    bases |= {f"pyenv {version}": pyenv_base(version) for version in pyenv_versions(3)}
    with contextlib.suppress(UnavailableError):
        bases["conda-forge 3.12"] = conda_base()
    contenders = []
    for number, (name, base) in enumerate(bases.items()):
        venv, output = base.make_venv(scratch / f"venv{number}"), scratch / "venv.tar.gz"
        pack(venv, output).unlink()  # Warms the page cache, for the base's files too.
        command = [envpack_binary(), "pack", "-q", "-p", venv, "-o", output]
        contenders.append(Contender(name, command, output))

    system, *_ = measurements = measure(contenders, runs)

    assert system.size is not None
    targets = [
        Target("seconds on the system's Python", system.seconds, "under", 1),
        Target("MB on the system's Python", system.size / 1e6, "under", 30),
    ]
    return Report(measurements, targets)
