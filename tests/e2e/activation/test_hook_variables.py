"""The start-up hook sets what activation would have set."""

import json

import pytest

from support.pythons import AWKWARD, VERSIONS, landed, shared_worker

pytestmark = pytest.mark.parametrize("version", VERSIONS)

SHOW = "import os; os.execv('/usr/bin/env', ['env', '-0'])"
RUN = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"


def variables(result):
    assert result.stderr == ""
    return dict(field.split("=", 1) for field in result.stdout.split("\0")[:-1])


def other_than(version):
    return landed("3.9" if version == "3.12" else "3.12")


def test_declared_and_scripted_variables_name_the_root(version):
    env = landed(version)
    found = variables(env.run(SHOW, env={"HOME": "/home/me", "PATH": "/mine:/bin"}))
    expected = {
        "CONDA_PREFIX": str(env.root),
        "DECLARED": f"{env.root}/data",
        "FROM_SCRIPT": f"{env.root}/share",
        "CATALOG": (env.root / "catalog").as_uri(),
        "CACHE": "/home/me/cache",
        "EMPTY": "",
        "PATH": f"{env.root}/tools:{env.root}/bin:/mine:/bin",
    }
    assert {name: found.get(name) for name in expected} == expected
    assert [name for name in found if "_envpack_" in name] == []


def test_values_stay_text(version):
    found = variables(landed(version).run(SHOW))
    assert found["AWKWARD"] == found["COPIED"] == AWKWARD
    assert not (shared_worker().container / "ran").exists()


def test_the_users_value_wins_even_if_empty(version):
    found = variables(landed(version).run(SHOW, env={"DECLARED": "mine", "FROM_SCRIPT": ""}))
    assert (found["DECLARED"], found["FROM_SCRIPT"]) == ("mine", "")


def test_another_hooks_value_does_not_win(version):
    inner, outer = landed(version), other_than(version)
    code = "import os; os.environ['FROM_SCRIPT'] = 'mine';" + RUN
    found = variables(outer.run(code, inner.python, "-c", SHOW))
    assert (found["DECLARED"], found["FROM_SCRIPT"]) == (f"{inner.root}/data", "mine")
    assert found["PATH"].startswith(f"{inner.root}/tools:{inner.root}/bin:")
    only = [name for name in found if name.startswith("ONLY_")]
    assert only == [f"ONLY_{version.replace('.', '_')}"]


def test_another_hooks_modules_are_not_imported(version):
    inner, outer = landed(version), other_than(version)
    code = "import from_activation; print(from_activation.__file__)"
    assert outer.output(RUN, inner.python, "-c", code) == f"{inner.root}/modules/from_activation.py"


def test_a_child_of_the_same_environment_sees_the_same_variables(version):
    env = landed(version)
    code = "import json, os; print(json.dumps(dict(os.environ)))"
    options = {"env": {"LC_ALL": "C.UTF-8"}}
    child = json.loads(env.output(RUN, env.python, "-c", code, **options))
    assert child == json.loads(env.output(code, **options))
