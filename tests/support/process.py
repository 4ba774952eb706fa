"""Running programs so that a failure shows everything that they printed."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import unittest
from collections.abc import Sequence

Arg = str | os.PathLike
Completed = subprocess.CompletedProcess


class UnavailableError(unittest.SkipTest):
    """This machine lacks something. pytest skips the test, or fails it when CI=true."""


class CommandError(Exception):
    """A program that had to succeed did not."""


def require_program(name: str, package: str) -> str:
    """The path of `name`, which Debian ships in `package`."""
    path = shutil.which(name)
    if path is None:
        raise UnavailableError(f"{name} is not on PATH (Debian package: {package})")
    return path


def run(command: Sequence[Arg], *, check: bool = True, **options) -> Completed:
    """Runs `command` and captures its output as text. `options` are subprocess.run's."""
    words = [os.fspath(word) for word in command]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        words, capture_output=True, encoding="utf-8", errors="replace", check=False, **options
    )
    if check and result.returncode != 0:
        raise CommandError(
            f"{shlex.join(words)}\nexited with {result.returncode}\n"
            f"--- stdout\n{result.stdout}\n--- stderr\n{result.stderr}"
        )
    return result
