"""bin/activate and deactivate, in strict shells that can find no program on PATH."""

import pytest

from support.process import require_program
from support.pythons import AWKWARD, landed, shared_worker

every_shell = pytest.mark.parametrize("shell", ["bash", "zsh", "dash", "fish"])
SHOW = "/usr/bin/env -0"


def run_in(shell, *lines, **variables):
    flags = ["--no-config"] if shell == "fish" else ["-eu"]
    command = [require_program(shell, shell), *flags, "-c", "\n".join(lines)]
    home = str(shared_worker().container)
    result = shared_worker().run(*command, env={"PATH": "/nonexistent", "HOME": home} | variables)
    assert result.stderr == ""
    return result.stdout


def activate(shell, env):
    path = f"./{env.alias}/bin/activate"
    return f"source {path}.fish" if shell == "fish" else f". {path}"


def parse(output):
    found = dict(field.split("=", 1) for field in output.split("\0")[:-1])
    return {name: value for name, value in found.items() if name not in ("_", "SHLVL")}


@every_shell
def test_activation_sets_the_variables_as_text(shell):
    env, home = landed("3.12"), shared_worker().container
    found = parse(run_in(shell, activate(shell, env), SHOW))
    expected = {
        "CONDA_PREFIX": str(env.root),
        "PATH": f"{env.root}/tools:{env.root}/bin:/nonexistent",
        "DECLARED": f"{env.root}/data",
        "CATALOG": (env.root / "catalog").as_uri(),
        "CACHE": f"{home}/cache",
        "AWKWARD": AWKWARD,
        "EMPTY": "",
    }
    assert {name: found.get(name) for name in expected} == expected
    assert not (home / "ran").exists()


@every_shell
def test_python_is_the_environments_from_any_directory(shell):
    env = landed("3.12")
    python = "python -c 'import sys; print(sys.prefix)'"
    assert run_in(shell, activate(shell, env), "cd /", python) == f"{env.root}\n"


@every_shell
@pytest.mark.parametrize("versions", [["3.12"], ["3.12", "3.12"], ["3.9", "3.12"]], ids="+".join)
def test_deactivate_restores_every_variable(shell, versions):
    mine = {"DECLARED": AWKWARD, "FROM_SCRIPT": "", "PYTHONPATH": "/a::/b"}
    lines = [activate(shell, landed(version)) for version in versions]
    after = parse(run_in(shell, *lines, "deactivate", SHOW, **mine))
    assert after == parse(run_in(shell, SHOW, **mine))


@every_shell
def test_a_second_environment_replaces_the_first(shell):
    first, second = (activate(shell, landed(version)) for version in ("3.9", "3.12"))
    assert parse(run_in(shell, first, second, SHOW)) == parse(run_in(shell, second, SHOW))


@every_shell
def test_another_environments_python_ignores_what_activation_set(shell):
    other = landed("3.9")
    python = f"{other.python} -c 'import os; print(os.environ[\"DECLARED\"])'"
    assert run_in(shell, activate(shell, landed("3.12")), python) == f"{other.root}/data\n"


@pytest.mark.parametrize("shell", ["bash", "zsh", "dash"])
def test_the_sourced_file_decides_the_root_even_in_a_subshell(shell):
    env, other = landed("3.12"), landed("3.9")
    line = f'(cd {other.alias}; . "{env.root}/bin/activate"; echo "$CONDA_PREFIX"); :'
    assert run_in(shell, line) == f"{env.root}\n"


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_native_programs_have_the_anchor_until_deactivate(shell):
    env = landed("3.12")
    descriptors = "/bin/ls -m /proc/self/fd"
    lines = [activate(shell, env), "infocmp xterm", descriptors, "deactivate", descriptors]
    output = run_in(shell, *lines).splitlines()
    assert f"file: /proc/self/fd/{env.anchor}/" in output[0]
    assert output[-2:] == [f"0, 1, 2, 3, {env.anchor}", "0, 1, 2, 3"]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_an_anchor_inherited_from_another_environment_is_replaced(shell):
    outer, inner = landed("newest"), landed("newest", "-copy")
    script = f"{activate(shell, inner)}; /bin/readlink /proc/self/fd/{inner.anchor}"
    code = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
    assert outer.output(code, require_program(shell, shell), "-euc", script) == str(inner.root)


def test_a_descriptor_in_use_is_kept():
    env = landed("3.12")
    show = f"/bin/readlink /proc/self/fd/{env.anchor}"
    lines = [f"exec {env.anchor}</dev/null", activate("bash", env), show, "deactivate", show]
    assert run_in("bash", *lines) == "/dev/null\n/dev/null\n"
