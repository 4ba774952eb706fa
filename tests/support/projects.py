"""Real projects whose package `app` is installed as an editable one."""

from __future__ import annotations

import os
from pathlib import Path

from support.conda_envs import CREATORS, PIXI, cached_env, package_cache
from support.process import Arg, run
from support.tiny_env import install_editable, tiny_env, write

_PROJECT = """
[project]
name = "app"
version = "1.2"
scripts = {app = "app:main"}
entry-points = {"app.plugins" = {first = "app:main"}}
"""
_BUILT_BY_UV = """
[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
"""
_BUILT_IN_PIXI = """
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[tool.pixi.workspace]
channels = ["conda-forge"]
platforms = ["linux-64"]
conda-pypi-map = {}
[tool.pixi.dependencies]
python = "3.12.*"
setuptools = "*"
[tool.pixi.pypi-dependencies]
app = {path = ".", editable = true}
[tool.pixi.pypi-options]
no-build-isolation = ["app"]
"""


def edit(project: Path, value: str) -> None:
    """Makes `app.VALUE` that, and `app.main()` print it."""
    write(project / "src/app/__init__.py", f"VALUE = {value!r}\ndef main(): print(VALUE)\n")


def tiny_env_with_project(home: Path) -> Path:
    """Returns its prefix. The project is in `home / "app"`."""
    edit(home / "app", "first")
    install_editable(tiny_env(home / "env"), home / "app")
    return home / "env"


def _uv(project: Path, *args: Arg) -> None:
    variables = os.environ | {"UV_CACHE_DIR": str(project.with_name("uv-cache"))}
    run([cached_env(CREATORS) / "bin/uv", *args, "--offline"], env=variables, cwd=project)


def uv_project(project: Path, python: Path) -> Path:
    """Returns its venv."""
    write(project / "pyproject.toml", _PROJECT + _BUILT_BY_UV)
    edit(project, "first")
    _uv(project, "sync", "--no-index", "--python", python)
    return project / ".venv"


def install_project(project: Path, prefix: Path) -> None:
    write(project / "pyproject.toml", _PROJECT + _BUILT_BY_UV)
    edit(project, "first")
    _uv(project, "pip", "install", "--no-index", "--python", prefix / "bin/python", "-e", ".")


def pixi_project(project: Path) -> list[Arg]:
    """Returns the words that run a command in it."""
    write(project / "pyproject.toml", _PROJECT + _BUILT_IN_PIXI)
    edit(project, "first")
    pixi = ["env", f"PIXI_CACHE_DIR={package_cache().with_name('pixi')}"]
    pixi.append(cached_env(PIXI) / "bin/pixi")
    run([*pixi, "install"], cwd=project)
    return [*pixi, "run"]
