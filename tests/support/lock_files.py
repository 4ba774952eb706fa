"""Projects with each kind of file that `--from` takes, made by the real tools."""

from __future__ import annotations

import json
import os
from pathlib import Path

from support.conda_envs import CREATORS, PIXI, SMALL, cached_env, conda_program, package_cache
from support.demo_wheel import write_wheel
from support.process import run
from support.projects import edit
from support.tiny_env import write

FILES = (
    "environment.yml",
    "explicit.txt",
    "conda-lock.yml",
    "pixi.lock",
    "requirements.txt",
    "pylock.toml",
    "uv.lock",
)
_TOOL = {
    "tool.py": b"def main(): print('tool')\n",
    "tool-1.0.dist-info/entry_points.txt": b"[console_scripts]\ntool = tool:main\n",
}
_PYPROJECT = """
[project]
name = "app"
version = "1"
requires-python = ">=3.12"
dependencies = ["tool"]
[dependency-groups]
dev = ["devtool"]
[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
[tool.uv]
no-index = true
find-links = ["../wheels"]
"""
_PIXI = """
[workspace]
channels = ["conda-forge"]
platforms = ["linux-64", "linux-aarch64"]
conda-pypi-map = {}
[dependencies]
python = "3.12.*"
[feature.prod.pypi-dependencies]
tool = {path = "../wheels/tool-1.0-py2.py3-none-any.whl"}
[feature.prod.activation.env]
STAGE = "prod"
[environments]
prod = ["prod"]
"""
_ENVIRONMENT = """\
name: mine  # It is not created.
channels: [conda-forge]
variables: {STAGE: prod}
dependencies:
  - python=3.12
  - pip
  - pip:
    - --no-index
    - --find-links ../wheels
    - tool==1.0
"""


def installers(home: Path, *names: str) -> dict[str, str]:
    """Variables with which only those installers, or all, are found. They get their own caches."""
    programs = {"uv": cached_env(CREATORS) / "bin/uv", "pixi": cached_env(PIXI) / "bin/pixi"}
    programs[Path(conda_program()).name] = Path(conda_program())
    folder = home / "-".join(["bin", *names])
    folder.mkdir(parents=True, exist_ok=True)
    for name in names or programs:
        if name in programs and not (folder / name).exists():
            (folder / name).symlink_to(programs[name])
    kept = os.environ.keys() - {"CONDA_EXE", "CONDA_PREFIX", "MAMBA_EXE", "VIRTUAL_ENV"}
    return {name: os.environ[name] for name in kept} | {
        "PATH": f"{folder}:{os.defpath}",
        "CONDA_CHANNELS": "conda-forge",
        "CONDA_PKGS_DIRS": str(package_cache()),
        "ENVPACK_CACHE_DIR": str(home / "cache"),
        "PIXI_CACHE_DIR": str(package_cache().with_name("pixi")),
        "UV_CACHE_DIR": str(home / "uv-cache"),
        "UV_FIND_LINKS": str(home / "wheels"),
        "UV_OFFLINE": "1",
        "UV_PYTHON": str(cached_env(SMALL) / "bin/python"),
    }


def _records(prefix: Path) -> list[dict]:
    records = [json.loads(path.read_text()) for path in sorted(prefix.glob("conda-meta/*.json"))]
    return sorted(records, key=lambda record: "noarch" in record["url"])


def _conda_lock(records: list[dict], wheels: list[Path]) -> str:
    """JSON is YAML too."""
    common = {"platform": "linux-64", "category": "main", "optional": False, "dependencies": {}}
    packages = [
        {key: record[key] for key in ("name", "version", "url")}
        | common
        | {"manager": "conda", "hash": {key: record[key] for key in ("md5", "sha256")}}
        | {"dependencies": {spec.split()[0]: "*" for spec in record["depends"] if spec[0] != "_"}}
        for record in records
    ]
    for wheel, category in zip(wheels, ("main", "dev"), strict=True):
        own = {"name": wheel.name.split("-")[0], "version": "1.0", "url": wheel.as_uri()}
        packages.append(common | own | {"manager": "pip", "hash": {}, "category": category})
    metadata = {"content_hash": {"linux-64": "0"}, "platforms": ["linux-64"], "sources": ["a.yml"]}
    metadata["channels"] = [{"url": "conda-forge", "used_env_vars": []}]
    return json.dumps({"version": 1, "metadata": metadata, "package": packages}, indent=1)


def project_with(name: str, home: Path) -> Path:
    """Returns the file. It installs Python 3.12, and `tool` unless it is a list of conda's."""
    project, variables = home / "project", installers(home)
    (home / "wheels").mkdir()
    wheels = [write_wheel(home / "wheels", "tool", "1.0", _TOOL)]
    wheels.append(write_wheel(home / "wheels", "devtool", "1.0", {"devtool.py": b""}))
    if name == "environment.yml":
        write(project / name, _ENVIRONMENT)
    elif name == "explicit.txt":
        urls = (f"{record['url']}#{record['md5']}" for record in _records(cached_env(SMALL)))
        write(project / name, "\n".join(["# platform: linux-64", "@EXPLICIT", *urls, ""]))
    elif name == "conda-lock.yml":
        write(project / name, _conda_lock(_records(cached_env(SMALL)), wheels))
    elif name == "pixi.lock":
        write(project / "pixi.toml", _PIXI)
        run(["pixi", "lock"], cwd=project, env=variables)
        run(["rm", "-rf", project / ".pixi"])
    elif name == "requirements.txt":
        write(project / name, "--no-index\n--find-links ../wheels\n-r more/base.txt\n")
        write(project / "more/base.txt", "tool==1.0  # A comment.\n")
    else:
        write(project / "pyproject.toml", _PYPROJECT)
        edit(project, "first")
        run(["uv", "lock"], cwd=project, env=variables)
        if name == "pylock.toml":
            run(["uv", "export", "--no-dev", "-o", name], cwd=project, env=variables)
    return project / name
