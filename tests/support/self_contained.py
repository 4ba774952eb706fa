"""Checking that an archive of a venv or a plain prefix takes nothing from the node but glibc."""

from __future__ import annotations

import functools
import json
import shutil
from pathlib import Path

from support.base_pythons import SYSTEM_LIBRARIES, Base, system_base
from support.demo_wheel import CHECKSUM
from support.process import require_program, run
from support.worker import Worker

SURVEY = Path(__file__).resolve().parents[1] / "jobs/survey.py"

_LIBRARIES = ("libssl", "libcrypto", "libsqlite3", "libffi", "libdeflate")
_DATA = (
    "/etc/ssl",
    "/etc/pki",
    "/usr/lib/ssl",
    "/usr/share/ca-certificates",
    "/usr/share/zoneinfo",
    "/usr/share/tcltk",
)


def host_files() -> list[Path]:
    """What a bare node lacks: the system's Python, and the libraries and data that Python uses."""
    libraries = [path for name in _LIBRARIES for path in SYSTEM_LIBRARIES.glob(f"{name}.so*")]
    return [*system_base().files, *libraries, *map(Path, _DATA)]


def survey_source(base: Base, python: Path) -> dict:
    return json.loads(base.run(python, "-B", SURVEY).stdout)


def survey_archive(worker: Worker) -> dict:
    shutil.copyfile(SURVEY, worker.container / SURVEY.name)
    (worker.container / SURVEY.name).chmod(0o644)
    result = worker.run("./environment/bin/python", SURVEY.name)
    assert result.stderr == "", result.stderr
    return json.loads(result.stdout)


def assert_self_contained(worker: Worker, root: Path, source: dict) -> None:
    """Whatever worked at the `source` works in the archive at `root`, from its own files."""
    found = survey_archive(worker)
    assert "_ssl" in source["extensions"], source["failures"]
    lost = {
        name: found["failures"].get(name, "missing")
        for name in source["extensions"]
        if name not in found["extensions"]
    }
    assert not lost, lost
    assert found["authorities"] > 50, found["authorities"]
    assert not found["user_site"], found["user_site"]

    used = {Path(path) for kind in ("mapped", "modules", "path") for path in found[kind]}
    assert str((root / "bin/python").resolve()) in found["mapped"], found["mapped"]
    outside = {path for path in used if not path.is_relative_to(root)}
    outside -= {worker.container, worker.container / SURVEY.name, *_glibc_files()}
    assert not outside, outside
    for fact in ("demo", "berlin", "tcl", "version"):
        assert found[fact] == source[fact], (fact, found[fact], source[fact])


def assert_demo_runs(worker: Worker, root: Path) -> None:
    printed = worker.run("./environment/bin/demo").stdout
    assert printed == f"{CHECKSUM} {root}\n", printed


@functools.cache
def _glibc_files() -> set[Path]:
    listing = run([require_program("dpkg-query", "dpkg"), "-L", "libc6", "libc-bin"]).stdout
    return {Path(line).resolve() for line in listing.splitlines() if line.startswith("/")}
