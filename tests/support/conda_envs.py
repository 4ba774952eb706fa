"""Real conda-forge environments: shared cached ones, and private ones that a test may change.

From a shell, `python3 -m support.conda_envs NAME SPEC...` prints a cached environment's prefix.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from support.process import UnavailableError, run


@dataclass(frozen=True)
class Recipe:
    """What to install. Changing the specs gives a new cache entry."""

    name: str
    specs: tuple[str, ...]
    platform: str = ""  # such as linux-aarch64; by default this machine's

    @property
    def key(self) -> str:
        digest = hashlib.sha256("\n".join(sorted(self.specs)).encode()).hexdigest()
        return f"{self.name}-{digest[:8]}"


SMALL = Recipe("small", ("python=3.12", "pip"))
PANDAS = Recipe("pandas", ("python=3.11", "pyarrow", "pandas", "pip"))
OLD_GLIBC = Recipe("old-glibc", ("sysroot_linux-64=2.17",))
CREATORS = Recipe("creators", ("python=3.12", "uv", "virtualenv", "poetry"))
PIXI = Recipe("pixi", ("pixi",))
CONDA_PACK = Recipe("conda-pack", ("python=3.11", "conda-pack=0.9.2"))


def cache_dir() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base).resolve() / "envpack-tests"


def package_cache() -> Path:
    """The tests' own package cache: the user's is left alone, and this one can be hidden."""
    return cache_dir() / "pkgs"


def conda_program() -> str:
    for name in ("micromamba", "mamba", "conda"):
        if path := shutil.which(name):
            return path
    # Shell integration defines these commands as functions and may leave them off PATH.
    if path := os.environ.get("MAMBA_EXE") or os.environ.get("CONDA_EXE"):
        return path
    raise UnavailableError("none of micromamba, mamba and conda is installed")


def cached_env(recipe: Recipe) -> Path:
    """The prefix of an environment that is made once and shared. Do not modify it."""
    prefix = cache_dir() / "envs" / recipe.key
    # An environment has its path compiled in, so it cannot be staged and renamed into place.
    # A marker beside it tells a finished one from an interrupted one.
    marker = prefix.with_name(f"{prefix.name}.complete")

    def is_complete() -> bool:
        return marker.exists() and (prefix / "conda-meta").is_dir()

    if not is_complete():
        with _cache_lock():
            if not is_complete():
                marker.unlink(missing_ok=True)
                if prefix.exists():
                    shutil.rmtree(prefix)
                _create(recipe, prefix, variables={}, umask=0o022)
                marker.touch()
    return prefix


def private_env(recipe: Recipe, prefix: Path, *, umask: int = 0o022) -> Path:
    """Installs `recipe` at `prefix`. No file is shared, so the caller may change anything."""
    cached_env(recipe)  # fills the package cache under an ordinary umask
    copy = {"CONDA_ALWAYS_COPY": "true", "MAMBA_ALWAYS_COPY": "true"}
    with _cache_lock():
        _create(recipe, prefix, variables=copy, umask=umask)
    _apply_umask(prefix, umask)
    return prefix


def _apply_umask(prefix: Path, umask: int) -> None:
    # Installers copy each file's mode from the package cache, whatever their own umask.
    for path in (prefix, *prefix.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & 0o7777 & ~umask)


def _create(recipe: Recipe, prefix: Path, *, variables: dict[str, str], umask: int) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    command = [conda_program(), "create", "--yes", "--quiet", "--prefix", prefix]
    command += ["--override-channels", "--channel", "conda-forge", *recipe.specs]
    settings = {"CONDA_PKGS_DIRS": str(package_cache()), "CONDA_REGISTER_ENVS": "false"}
    if recipe.platform:
        settings |= {"CONDA_SUBDIR": recipe.platform, "CONDA_OVERRIDE_GLIBC": "2.28"}
    run(command, env=os.environ | settings | variables, umask=umask)


@contextlib.contextmanager
def _cache_lock() -> Iterator[None]:
    """One installer at a time, because all of them write to the same package cache."""
    cache_dir().mkdir(parents=True, exist_ok=True)
    with (cache_dir() / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


if __name__ == "__main__":
    print(cached_env(Recipe(sys.argv[1], tuple(sys.argv[2:]))))
