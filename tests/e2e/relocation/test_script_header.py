"""A script finds its own environment's Python, and means what it meant before it was packed."""

import json

import pytest

from support.process import require_program
from support.pythons import VERSIONS, landed, shared_worker

pytestmark = pytest.mark.parametrize("version", VERSIONS)


@pytest.fixture(params=["kernel", "dash", "bash"])
def launch(request):
    """The kernel uses /bin/sh, which is dash on some nodes and bash on others."""
    name = request.param
    shell = [] if name == "kernel" else [require_program(name, name)]
    shell += ["--posix"] if name == "bash" else []
    return lambda *command: shared_worker().run(*shell, *command, env={"PATH": ""}, check=False)


@pytest.mark.parametrize(
    ("script", "expected"),
    [("documented", "The docstring."), ("latin", "233"), ("flagged", "1")],
    ids=["docstring-and-future", "coding-line", "flags"],
)
def test_the_top_of_the_script_keeps_its_meaning(version, launch, script, expected):
    result = launch(landed(version).root / "bin" / script)
    assert (result.stdout, result.stderr, result.returncode) == (f"{expected}\n", "", 0)


def test_arguments_and_status_pass_through_a_symlink(version, launch):
    env, link = landed(version), shared_worker().container / "a link"
    link.unlink(missing_ok=True)
    link.symlink_to(f"{env.alias}/bin/arguments")
    arguments = ["two words", "", "$HOME", "*", "-c"]
    result = launch("./a link", *arguments)
    assert (result.stderr, result.returncode) == ("", 7)
    assert json.loads(result.stdout) == [str(env.root), *arguments]
