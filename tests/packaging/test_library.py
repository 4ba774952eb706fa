"""The project in docs/library.md builds against the installed library, and packs."""

import os
import re
from pathlib import Path

import pytest

from support.envpack import REPOSITORY, envpack_binary
from support.process import run
from support.sandbox import run_sandboxed

BUILD = envpack_binary().parent


def documented(language: str) -> str:
    page = (REPOSITORY / "docs/library.md").read_text()
    (block,) = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    return block


def run_outside(*command, cwd: Path, check: bool = True):
    variables = {"PATH": os.environ["PATH"]}
    return run_sandboxed(command, cwd=cwd, env=variables, hidden=[REPOSITORY, BUILD], check=check)


@pytest.fixture(scope="module")
def example(tmp_path_factory) -> Path:
    """Built after the installation was moved."""
    project = tmp_path_factory.mktemp("project")
    run(["cmake", "--install", BUILD, "--prefix", project / "first"])
    prefix = (project / "first").rename(project / "moved")
    (project / "CMakeLists.txt").write_text(documented("cmake"))
    (project / "main.cpp").write_text(documented("cpp"))
    run_outside("cmake", "-B", "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
    run_outside("cmake", "--build", "build", cwd=project)
    return project / "build/example"


def test_it_packs_an_environment_that_runs_in_the_worker(example, small_env, worker, tmp_path):
    printed = run_outside(example, small_env, "env.tar.gz", cwd=tmp_path).stdout
    archive = tmp_path / "env.tar.gz"
    assert printed == f"{archive.stat().st_size} bytes\n"
    root = worker.localize(archive)
    assert worker.python("import os, ssl, sys; print(os.path.realpath(sys.prefix))") == str(root)


def test_a_failure_reaches_the_caller_as_an_error(example, tmp_path):
    failed = run_outside(example, "missing", "env.tar.gz", cwd=tmp_path, check=False)
    assert failed.returncode == 1
    assert "missing" in failed.stderr


def test_the_program_component_is_the_binary_alone(tmp_path):
    run(["cmake", "--install", BUILD, "--prefix", tmp_path, "--component", "program"])
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / "bin/envpack"]
