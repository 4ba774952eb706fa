"""Editable installs made by real build backends are packed as ordinary code."""

from __future__ import annotations

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from support.conda_envs import SMALL, Recipe, cached_env, private_env
from support.envpack import pack, run_envpack
from support.process import run
from support.trees import files_containing
from support.worker import Worker

# setuptools 80 hands `setup.py develop` over to pip.
BACKENDS = Recipe(
    "backends",
    ("python=3.12", "pip", "setuptools<80", "wheel", "hatchling", "editables", "flit-core",
     "poetry-core", "pdm-backend", "meson-python"),
)  # fmt: skip
SITE = "lib/python3.12/site-packages"
PRIVATE = "for the eyes of the project only"
PRIVATE_FILES = (".git/config", ".env", "data/rows.csv", "tests/__init__.py", "noxfile.py")
CODE = """\
import pathlib
def main():
    print(__name__, pathlib.Path(__file__).with_name("words.txt").read_text())
"""
SETUPTOOLS = "setuptools.build_meta"
HATCHLING = "hatchling.build"
POETRY = "poetry.core.masonry.api"
PDM = "pdm.backend"


@dataclass(frozen=True)
class Project:
    """Its console script has its name, and runs the first of its packages."""

    name: str
    backend: str | None  # None for `setup.py develop`
    packages: tuple[str, ...]
    settings: str = ""  # more of pyproject.toml, or more arguments of setup()
    files: dict[str, str] = field(default_factory=dict)
    pip_options: tuple[str, ...] = ()

    @property
    def modules(self) -> list[str]:
        return [path.removeprefix("src/").replace("/", ".") for path in self.packages]

    def write(self, directory: Path) -> Path:
        files = dict.fromkeys(PRIVATE_FILES, f"# {PRIVATE}\n") | self.files
        for package in self.packages:
            files |= {f"{package}/__init__.py": CODE, f"{package}/words.txt": "works"}
        target = f"{self.modules[0]}:main"
        if self.backend is None:
            files["setup.py"] = (
                f"import setuptools\nsetuptools.setup(name='{self.name}', version='1.2', "
                f"entry_points={{'console_scripts': ['{self.name}={target}']}}, {self.settings})"
            )
        else:
            files["pyproject.toml"] = (
                f"[build-system]\nrequires = []\nbuild-backend = '{self.backend}'\n"
                f"[project]\nname = '{self.name}'\nversion = '1.2'\ndescription = 'A test'\n"
                f"scripts = {{{self.name} = '{target}'}}\n{self.settings}\n"
            )
        for path, text in files.items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_text(text)
        return directory


PROJECTS = [
    Project("st_src", SETUPTOOLS, ("src/st_src",)),
    Project(
        "st_flat",
        SETUPTOOLS,
        ("flat_a", "flat_b"),
        "[tool.setuptools]\npackages = ['flat_a', 'flat_b']",
    ),
    Project(
        "st_strict",
        SETUPTOOLS,
        ("src/st_strict",),
        "[tool.setuptools.package-data]\n'*' = ['*.txt']",
        files={"src/strict_module.py": "VALUE = 7\n"},
        pip_options=("--config-settings", "editable_mode=strict"),
    ),
    Project("acme_src", SETUPTOOLS, ("src/acme/one",)),
    Project(
        "acme_flat",
        SETUPTOOLS,
        ("acme/two",),
        "[tool.setuptools.packages.find]\ninclude = ['acme*']",
    ),
    Project(
        "developed",
        None,
        ("developed",),
        "packages=['developed'], scripts=['plain-script']",
        files={"plain-script": "#!/usr/bin/env python\nimport developed\ndeveloped.main()\n"},
    ),
    Project(
        "old_namespace",
        None,
        ("src/old/part",),
        "packages=['old', 'old.part'], package_dir={'': 'src'}, namespace_packages=['old']",
        files={"src/old/__init__.py": "__import__('pkg_resources').declare_namespace(__name__)\n"},
    ),
    Project(
        "hatch_flat",
        HATCHLING,
        ("hatch_flat", "hatch_more"),
        "[tool.hatch.build.targets.wheel]\npackages = ['hatch_flat', 'hatch_more']",
    ),
    Project(
        "hatch_exact", HATCHLING, ("src/hatch_exact",), "[tool.hatch.build]\ndev-mode-exact = true"
    ),
    Project("by_flit", "flit_core.buildapi", ("by_flit",)),
    Project(
        "by_poetry",
        POETRY,
        ("by_poetry", "poetry_more"),
        "[tool.poetry]\npackages = [{include = 'by_poetry'}, {include = 'poetry_more'}]",
    ),
    Project("by_pdm", PDM, ("by_pdm", "pdm_more")),
]
MESON = Project(
    "by_meson",
    "mesonpy",
    ("by_meson",),
    files={
        "meson.build": "project('by_meson')\n"
        "import('python').find_installation().install_sources("
        "'by_meson/__init__.py', subdir: 'by_meson')\n"
    },
)
each_project = pytest.mark.parametrize("project", PROJECTS, ids=lambda project: project.name)


def create_venv(prefix: Path) -> Path:
    run([cached_env(SMALL) / "bin/python", "-m", "venv", "--without-pip", prefix])
    return prefix


def install(prefix: Path, projects: list[Project], folder: Path) -> None:
    """pip and the backends are lent through PYTHONPATH, which keeps them out of the archive."""
    tools = cached_env(BACKENDS)
    env = {"PYTHONPATH": str(tools / SITE), "PATH": f"{tools}/bin:{os.defpath}"}
    python = prefix / "bin/python"
    batches: dict[tuple[str, ...], list[str]] = {}
    for project in projects:
        directory = project.write(folder / project.name)
        if project.backend is None:
            run([python, "setup.py", "develop", "--no-deps"], cwd=directory, env=env)
        else:
            batches.setdefault(project.pip_options, []).append(f"--editable={directory}")
    pip = [python, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-deps"]
    for options, editables in batches.items():
        run([*pip, "--no-cache-dir", *options, *editables], env=env)


@dataclass(frozen=True)
class Landed:
    worker: Worker
    root: Path
    projects: Path


@pytest.fixture(scope="module", params=["conda", "venv"])
def landed(request, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("editable")
    prefix, projects = scratch / "env", scratch / "my projects"
    if request.param == "conda":
        private_env(SMALL, prefix)
    else:
        create_venv(prefix)
    # The installs of `setup.py develop` share a file, so they must stay in one group.
    by_setuptools = [project for project in PROJECTS if project.backend == SETUPTOOLS]
    groups = [by_setuptools, [project for project in PROJECTS if project not in by_setuptools]]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda group: install(prefix, group, projects), groups))
    archive = pack(prefix, scratch / "env.tar.gz", "--compress-level", "1")
    with Worker(hidden=[prefix, projects]) as worker:
        yield Landed(worker, worker.localize(archive), projects)
    shutil.rmtree(scratch)


@each_project
def test_its_packages_import_and_its_metadata_lists_them(landed, project):
    code = """
import importlib.metadata, sys
for name in sys.argv[2:]:
    importlib.import_module(name).main()
found = importlib.metadata.distribution(sys.argv[1])
print(found.version, *(entry.name for entry in found.entry_points))
"""
    assert landed.worker.python(code, project.name, *project.modules).splitlines() == [
        *(f"{module} works" for module in project.modules),
        f"1.2 {project.name}",
    ]


@each_project
def test_its_console_script_runs(landed, project):
    result = landed.worker.run(f"./environment/bin/{project.name}")
    assert (result.stdout, result.stderr) == (f"{project.modules[0]} works\n", "")


def test_a_plain_script_of_setup_py_develop_runs(landed):
    assert landed.worker.run("./environment/bin/plain-script").stdout == "developed works\n"


def test_a_single_module_of_a_strict_install_imports(landed):
    assert landed.worker.python("import strict_module; print(strict_module.VALUE)") == "7"


def test_a_module_is_traced_to_its_distribution(landed):
    code = "import importlib.metadata as m; print(*m.packages_distributions()['hatch_more'])"
    assert landed.worker.python(code) == "hatch_flat"


def test_nothing_else_of_the_projects_is_packed(landed):
    assert files_containing(landed.root, PRIVATE) == set()


def test_nothing_names_the_projects_folder(landed):
    for spelling in (landed.projects.name, landed.projects.name.replace(" ", "%20")):
        assert files_containing(landed.root, spelling) == set()
    assert run(["find", landed.root, "-lname", f"*{landed.projects.name}*"]).stdout == ""


def test_meson_python_is_refused_by_name_unless_ignored(tmp_path):
    prefix = create_venv(tmp_path / "env")
    install(prefix, [MESON], tmp_path)
    result = run_envpack("pack", "-p", prefix, "-o", tmp_path / "env.tar.gz", check=False)
    assert result.returncode == 1
    assert "cannot pack the editable package by_meson" in result.stderr
    assert "--ignore-editable-packages" in result.stderr
    assert not (tmp_path / "env.tar.gz").exists()

    archive = pack(prefix, tmp_path / "env.tar.gz", "--ignore-editable-packages")
    names = run(["tar", "-tf", archive]).stdout.splitlines()
    assert f"{SITE}/_by_meson_editable_loader.py" in names
    assert f"{SITE}/by_meson/__init__.py" not in names
