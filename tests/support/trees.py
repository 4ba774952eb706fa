"""Questions about a whole directory tree."""

from __future__ import annotations

import os
from pathlib import Path

from support.process import Arg, run


def files_containing(root: Path, text: Arg) -> set[str]:
    """The regular files whose bytes include `text`, relative to `root`."""
    result = run(["grep", "-rlF", "-e", text], cwd=root, env={"PATH": os.defpath}, check=False)
    assert result.returncode in (0, 1), result.stderr
    return set(result.stdout.splitlines())


def snapshot(root: Path) -> set[str]:
    """A line per path. Any write changes it, since no program can set a file's ctime back."""
    return set(run(["find", root, "-printf", r"%P %y %m %s %i %T@ %C@\n"]).stdout.splitlines())
