"""pip builds the command and the Python package, and both work with the sources gone."""

import os
import shutil
from pathlib import Path

import pytest

from support.conda_envs import Recipe, cached_env
from support.envpack import REPOSITORY
from support.process import require_program, run
from support.sandbox import run_sandboxed

BACKEND = Recipe("scikit-build", ("python=3.12", "pip", "scikit-build-core"))


def commit_working_tree(destination: Path) -> Path:
    """A new repository of the files that a commit of everything would hold."""
    git = require_program("git", "git")
    listing = run([git, "ls-files", "-z", "-co", "--exclude-standard"], cwd=REPOSITORY)
    for name in listing.stdout.split("\0"):
        if (REPOSITORY / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, destination / name)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Test"]):
        run([git, *arguments], cwd=destination)
    return destination


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory) -> Path:
    return commit_working_tree(tmp_path_factory.mktemp("snapshot"))


@pytest.fixture(scope="module", params=["directory", "git"])
def venv(request, snapshot, tmp_path_factory) -> Path:
    """A venv that pip installed envpack into. Its sources and build tree are deleted."""
    prefix = tmp_path_factory.mktemp("venv")
    scratch = tmp_path_factory.mktemp("pip")
    source = shutil.copytree(snapshot, scratch / "source")
    run([cached_env(BACKEND) / "bin/python", "-m", "venv", "--system-site-packages", prefix])

    variables = os.environ | {"TMPDIR": str(scratch)}
    if shutil.which("ccache"):
        # With the build tree inside the sources, both builds have the same relative paths.
        variables |= {
            "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
            "CCACHE_BASEDIR": str(scratch),
            "SKBUILD_BUILD_DIR": "build",
        }
    requirement = "." if request.param == "directory" else f"git+{source.as_uri()}"
    options = ["--no-build-isolation", "--no-index", "--no-cache-dir"]
    run([prefix / "bin/pip", "install", *options, requirement], cwd=source, env=variables)
    shutil.rmtree(scratch)
    return prefix


def run_installed(venv: Path, program: str, *arguments) -> str:
    variables = {"PATH": os.defpath}
    command = [venv / "bin" / program, *arguments]
    return run_sandboxed(command, cwd=venv, env=variables, hidden=[REPOSITORY]).stdout.strip()


def test_the_command_packs_an_environment_that_runs_in_the_worker(venv, small_env, worker):
    run_installed(venv, "envpack", "pack", "-p", small_env, "-o", "env.tar.gz")
    root = worker.localize(venv / "env.tar.gz")
    assert Path(worker.python("import ssl; print(ssl.__file__)")).resolve().is_relative_to(root)


def test_the_package_finds_its_own_program(venv, small_env):
    code = (
        "import envpack, sys\n"
        "archive = envpack.pack(prefix=sys.argv[1], output='api.tar.gz')\n"
        "print(archive, *(f.code for f in envpack.validate(archive) if f.severity == 'error'))"
    )
    assert run_installed(venv, "python", "-c", code, small_env) == "api.tar.gz"


def test_the_package_is_typed_and_has_the_programs_version(venv):
    code = "from importlib.metadata import version; print('envpack', version('envpack'))"
    assert run_installed(venv, "python", "-c", code) == run_installed(venv, "envpack", "--version")
    assert list(venv.glob("lib/python*/site-packages/envpack/py.typed"))
