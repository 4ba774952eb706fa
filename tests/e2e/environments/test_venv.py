"""Every kind of base, and every creator of venvs, gives an archive that needs only glibc."""

import copy
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

from support.base_pythons import Base, conda_base, pyenv_base, pyenv_versions, system_base
from support.conda_envs import CREATORS, cached_env
from support.demo_wheel import CHECKSUM, pip_install
from support.envpack import pack
from support.self_contained import (
    assert_demo_runs,
    assert_self_contained,
    host_files,
    survey_source,
)
from support.worker import Worker


def creator(name: str) -> Path:
    return cached_env(CREATORS) / "bin" / name


def with_venv(base: Base, prefix: Path, wheel: Path, options: tuple[str, ...] = ()) -> None:
    base.make_venv(prefix, *options)
    pip_install(base, prefix / "bin/python", wheel)


def with_virtualenv(base: Base, prefix: Path, wheel: Path) -> None:
    options = ("--no-seed", "--python", base.python)
    base.run(creator("virtualenv"), *options, prefix, HOME=str(prefix.parent))
    pip_install(base, prefix / "bin/python", wheel)


def with_uv(base: Base, prefix: Path, wheel: Path, mode: str, options=()) -> None:
    uv = (creator("uv"), "--offline", "--no-config", "--cache-dir", prefix.with_name("cache"))
    base.run(*uv, "venv", "--no-project", *options, "--python", base.python, prefix)
    base.run(*uv, "pip", "install", "--link-mode", mode, "--python", prefix, wheel)
    module = next(prefix.glob("lib/*/site-packages/demo/__init__.py"))
    assert module.is_symlink() == (mode == "symlink")


def with_poetry(base: Base, prefix: Path, wheel: Path) -> None:
    project = prefix.parent
    (project / "pyproject.toml").write_text(
        "[tool.poetry]\npackage-mode = false\n"
        f'[tool.poetry.dependencies]\npython = "^3.9"\ndemo = {{ path = "{wheel}" }}\n'
    )
    settings = {
        "HOME": str(project),
        "POETRY_KEYRING_ENABLED": "false",
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",
        "POETRY_VIRTUALENVS_OPTIONS_NO_PIP": "true",
    }
    for command in (("env", "use", base.python), ("install",)):
        base.run(creator("poetry"), "--directory", project, *command, **settings)


MAKERS: dict[str, Callable[[Base, Path, Path], None]] = {
    "venv": with_venv,
    "copies": partial(with_venv, options=("--copies",)),
    "virtualenv": with_virtualenv,
    "poetry": with_poetry,
    "uv_relocatable": partial(with_uv, mode="copy", options=("--relocatable",)),
    **{f"uv_{mode}": partial(with_uv, mode=mode) for mode in ("clone", "hardlink", "symlink")},
}
CASES = [
    *(("system", maker) for maker in MAKERS),
    *(("shared", maker) for maker in ("venv", "copies")),
    *(("conda", maker) for maker in ("venv", "copies", "uv_symlink")),
    *((version, "venv") for version in pyenv_versions(3)),
    *((version, maker) for version in pyenv_versions(3)[-1:] for maker in ("copies", "virtualenv")),
]


@dataclass(frozen=True)
class Landed:
    worker: Worker
    root: Path
    source: dict


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request) -> tuple[Base, Callable[[Base, Path, Path], None]]:
    kind, maker = request.param
    bases = {
        "system": system_base,
        "conda": conda_base,
        "shared": lambda: request.getfixturevalue("shared_base"),
    }
    return bases[kind]() if kind in bases else pyenv_base(kind), MAKERS[maker]


@pytest.fixture(scope="module")
def landed(case, demo_wheel, tmp_path_factory):
    base, make = case
    project = tmp_path_factory.mktemp("project")
    make(base, project / ".venv", demo_wheel)
    source = survey_source(base, project / ".venv/bin/python")
    assert source["demo"] == [CHECKSUM, CHECKSUM]
    with Worker([*base.files, demo_wheel.parent, *host_files()]) as worker:
        archive = worker.new_cache_entry() / "venv.tar.gz"
        root = worker.localize(pack(project / ".venv", archive, "--compress-level=0"))
        shutil.rmtree(project)
        yield Landed(worker, root, source)


def test_it_runs_on_a_node_without_the_base_or_its_libraries(landed):
    assert_self_contained(landed.worker, landed.root, landed.source)
    assert_demo_runs(landed.worker, landed.root)


def test_it_takes_nothing_from_a_node_that_has_the_base(landed):
    worker = copy.copy(landed.worker)
    worker.hidden = []
    worker.uid = None  # Another user could not read a base in a private home directory.
    assert_self_contained(worker, landed.root, landed.source)
    assert_demo_runs(worker, landed.root)
