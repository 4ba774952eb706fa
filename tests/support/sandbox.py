"""Running a command with parts of the file system hidden or read-only.

An archive that still depends on the build machine passes every test there, unless the files
that it depends on are gone. The mounts are private to the command and its children.
"""

from __future__ import annotations

import functools
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from support.process import Arg, Completed, UnavailableError, run

_ENTER = Path(__file__).with_name("sandbox_enter.py")


def run_sandboxed(
    command: Sequence[Arg],
    *,
    cwd: Path,
    env: Mapping[str, str],
    hidden: Iterable[Arg] = (),
    read_only: Iterable[Arg] = (),
    uid: int | None = None,
    check: bool = True,
    **options,
) -> Completed:
    """Runs `command` with exactly the variables `env`, and as `uid` if given (root only).

    A hidden directory is empty; a hidden file is empty and has no permissions. A command that
    cannot start exits with 127 and prints `error=ERRNO`, as Java reports it.
    """
    require_sandbox()
    settings = _settings(cwd, env, hidden, read_only, uid)
    return run([*_enter(settings), *command], check=check, **options)


def require_sandbox() -> None:
    if problem := _probe():
        raise UnavailableError(f"cannot make a private mount namespace: {problem}")


@functools.cache
def _probe() -> str:
    settings = _settings(Path("/"), {}, [_ENTER.parent], [], None)
    result = run([*_enter(settings), "/bin/true"], check=False)
    return "" if result.returncode == 0 else result.stderr.strip().rpartition("\n")[2]


def _settings(
    cwd: Path,
    env: Mapping[str, str],
    hidden: Iterable[Arg],
    read_only: Iterable[Arg],
    uid: int | None,
) -> dict:
    return {
        "cwd": str(cwd),
        "env": dict(env),
        "hidden": sorted({os.path.realpath(path) for path in hidden}),
        "read_only": [os.path.realpath(path) for path in read_only],
        "uid": uid,
    }


def _enter(settings: dict) -> list[Arg]:
    return [sys.executable, "-I", "-S", _ENTER, json.dumps(settings)]
