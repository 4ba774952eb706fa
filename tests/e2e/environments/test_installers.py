"""What each real installer makes packs with no warning, and to the same bytes wherever it is."""

from __future__ import annotations

import json
import os
from pathlib import Path

import pytest

from support.conda_envs import (
    CREATORS,
    PIXI,
    SMALL,
    Recipe,
    cached_env,
    conda_program,
    package_cache,
)
from support.demo_wheel import write_wheel
from support.envpack import pack_report, run_envpack
from support.probing import compiled_on_import
from support.process import run
from support.tiny_env import write
from support.worker import large_scratch

INSTALLERS = Recipe("installers", ("python=3.12", "conda", "mamba"))
TOOL = {
    "tool.py": b"import json\ndef main(): print(json.dumps('a' in {'a', 'b', None}))\n",
    "tool-1.0.dist-info/entry_points.txt": b"[console_scripts]\ntool = tool:main\n",
}
PIXI_MANIFEST = """
[workspace]
channels = ["conda-forge"]
platforms = ["linux-64"]
[dependencies]
python = "3.12.*"
pip = "*"
"""
PYPROJECT = """
[project]
name = "app"
version = "1"
dependencies = ["tool"]
[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
"""


def install(installer: str, folder: Path, home: Path, *more: str) -> Path:
    """Makes an environment in `folder`, or adds `more` to it. Each has a `pip` or a `tool`."""
    variables = os.environ | {
        "CONDA_PKGS_DIRS": str(package_cache()),
        "CONDA_REGISTER_ENVS": "false",
        "PIXI_CACHE_DIR": str(package_cache().with_name("pixi")),
        "UV_CACHE_DIR": str(home / "uv"),
        "UV_PYTHON": str((folder / ".venv" if more else cached_env(SMALL)) / "bin/python"),
        "VIRTUALENV_OVERRIDE_APP_DATA": str(home / "virtualenv"),
    }
    prefix = folder / ".venv"
    if installer == "pixi":
        write(folder / "pixi.toml", PIXI_MANIFEST)
        command, prefix = [cached_env(PIXI) / "bin/pixi", "install"], folder / ".pixi/envs/default"
    elif installer == "virtualenv":
        command = [cached_env(CREATORS) / "bin/virtualenv", "--no-periodic-update", prefix]
    elif installer == "uv":
        write(folder / "pyproject.toml", PYPROJECT)
        if not more:  # This names the venv's prompt after the folder.
            run([cached_env(CREATORS) / "bin/uv", "venv", "--offline"], env=variables, cwd=folder)
        write(folder / "src/app/__init__.py", "")
        write_wheel(home, "tool", "1.0", TOOL)
        write_wheel(home, "six", "1.0", {"six.py": b""})
        command = [
            cached_env(CREATORS) / "bin/uv",
            *(("pip", "install", *more) if more else ["sync"]),
        ]
        command += ["--offline", "--no-index", "--find-links", home]
    else:
        program = (
            conda_program()
            if installer == "micromamba"
            else cached_env(INSTALLERS) / "bin" / installer
        )
        command = [program, *(("install", *more) if more else ("create", *SMALL.specs))]
        command += ["--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"]
    folder.mkdir(parents=True, exist_ok=True)
    run(command, env=variables, cwd=folder)
    return prefix


def use(prefix: Path) -> None:
    for flags in ([], ["-O"]):
        script = "bin/tool" if (prefix / "bin/tool").exists() else "bin/pip"
        run([prefix / "bin/python", *flags, prefix / script, "--version"], env={})


@pytest.mark.parametrize("installer", ["conda", "mamba", "micromamba", "pixi", "uv", "virtualenv"])
def test_two_installs_give_one_archive_that_works(installer, worker):
    with large_scratch() as home:
        prefixes = [install(installer, home / path, home) for path in ("a", "a/much/longer/path")]
        use(prefixes[1])
        first, second = (pack_report(prefix, prefix.with_name("env.tar.gz")) for prefix in prefixes)
        assert [finding for finding in first["findings"] if finding["severity"] != "note"] == []
        names = [package["name"] for package in first["packages"]]
        assert len(names) == len(set(names))
        assert first["sha256"] == second["sha256"], run_envpack(
            "diff", first["output"], second["output"]
        ).stdout

        worker.hidden.append(home)
        worker.localize(Path(first["output"]))
        modules = "app, tool" if installer == "uv" else "pip._internal.cli.main"
        assert compiled_on_import(worker, modules) == []

        if installer in ("conda", "uv"):
            install(installer, home / "a", home, "six")
            third = pack_report(prefixes[0], home / "six.tar.gz")
            difference = run_envpack("diff", "--json", first["output"], third["output"]).stdout
            changed = [change["name"] for change in json.loads(difference)["files"]]
            assert any(path.endswith("/six.py") for path in changed)
            assert [path for path in changed if "/six" not in path] == []
