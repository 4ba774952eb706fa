"""Running the checks in jobs/packages, in an installed environment or on a worker.

Each directory there is an environment, and each file is named after the conda-forge package that
it puts to work. A check starts in an empty directory that has the environment as `./environment`.
It must succeed in the installed environment, and print the same text, with no path, every time.
"""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from support.conda_envs import Recipe, cache_dir, cached_env
from support.offline import go_offline
from support.process import Arg, Completed, require_program
from support.sandbox import run_sandboxed
from support.worker import NOBODY, Worker, large_scratch

_CHECKS = Path(__file__).resolve().parents[1] / "jobs/packages"
_INTERPRETERS = {".sh": "/bin/sh", ".py": "./environment/bin/python"}
_SYSTEM_PATH = "/usr/bin:/bin"
_TIMEOUT_SECONDS = 120

# What each environment needs besides the packages that it checks. Newer sysroots are much larger.
ENVIRONMENTS = {
    "languages": ("sysroot_linux-64=2.17",),
    "tools": (),
    "media": (),
    "python": ("python=3.12", "setuptools", "sysroot_linux-64=2.17"),
}

_ACTIVATE = """
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script" >&2; done
exec env -0 -u PWD -u OLDPWD -u SHLVL -u _
"""


def checks(environment: str) -> list[Path]:
    paths = (_CHECKS / environment).iterdir()
    return sorted(path for path in paths if path.suffix in _INTERPRETERS)


def installed(environment: str) -> Path:
    packages = (check.stem for check in checks(environment))
    return cached_env(Recipe(f"many-{environment}", (*packages, *ENVIRONMENTS[environment])))


def run_activated(check: Path, prefix: Path) -> Completed:
    """Runs `check` where the environment was installed, which it cannot change."""
    run = functools.partial(_run_installed, env=_activation(prefix))
    with large_scratch() as scratch:
        return _attempt(run, check, _prepare(check, scratch, prefix))


def run_on_worker(check: Path, worker: Worker) -> Completed:
    """Runs `check` with the archive that `worker` has localized, and no activation."""
    directory = _prepare(check, worker.container, (worker.container / "environment").readlink())
    if worker.uid is not None:
        os.chown(directory, worker.uid, worker.uid)
    return _attempt(functools.partial(worker.run, env={"PATH": _SYSTEM_PATH}), check, directory)


def _prepare(check: Path, parent: Path, root: Path) -> Path:
    directory = parent / check.stem
    directory.mkdir()
    (directory / "environment").symlink_to(root)
    # Under its own name, scipy.py would be imported in place of SciPy.
    shutil.copyfile(check, directory / f"check{check.suffix}").chmod(0o644)
    return directory


def _attempt(run: Callable[..., Completed], check: Path, directory: Path) -> Completed:
    command = ["env", "-C", directory, _INTERPRETERS[check.suffix], f"check{check.suffix}"]
    try:
        return run(*command, check=False, preexec_fn=go_offline, timeout=_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return Completed(command, -1, "", f"no result after {_TIMEOUT_SECONDS} s")


@functools.cache
def _activation(prefix: Path) -> dict[str, str]:
    start = {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:{_SYSTEM_PATH}"}
    listing = _run_installed("/bin/bash", "-c", _ACTIVATE, env=start, preexec_fn=go_offline).stdout
    return dict(entry.split("=", 1) for entry in listing.split("\0") if entry)


def _run_installed(*command: Arg, **options) -> Completed:
    if os.geteuid() == 0:
        # PostgreSQL refuses to run as root, and the real `nobody` may not reach root's cache.
        unshare = require_program("unshare", "util-linux")
        command = (unshare, f"--map-user={NOBODY}", f"--map-group={NOBODY}", *command)
    return run_sandboxed(command, cwd=Path("/"), read_only=[cache_dir()], **options)
