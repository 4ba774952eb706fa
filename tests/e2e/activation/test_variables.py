"""A packed Python sets what activation would have set."""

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


def test_a_setting_from_outside_wins_even_if_empty(version):
    found = variables(landed(version).run(SHOW, env={"AWKWARD": "mine", "SETTING": ""}))
    assert (found["AWKWARD"], found["SETTING"]) == ("mine", "")


def test_a_path_into_the_environment_replaces_the_nodes_unless_that_is_kept(version):
    env = landed(version)
    outside = {"DECLARED": "/node", "FROM_SCRIPT": "/node", "ENVPACK_KEEP": "OTHER,FROM_SCRIPT"}
    found = variables(env.run(SHOW, env=outside))
    assert (found["DECLARED"], found["FROM_SCRIPT"]) == (f"{env.root}/data", "/node")


def test_a_search_path_is_merged_with_the_nodes(version):
    env = landed(version)
    code = "import os, sys; print(os.environ['PYTHONPATH']); print(':'.join(sys.path[1:3]))"
    assert (
        env.output(code, env={"PYTHONPATH": "/node"}).splitlines()
        == [f"{env.root}/modules:/node"] * 2
    )


def test_another_environments_value_does_not_win(version):
    inner, outer = landed(version), other_than(version)
    code = "import os; os.environ['SETTING'] = 'mine';" + RUN
    found = variables(outer.run(code, inner.python, "-c", SHOW))
    assert (found["DECLARED"], found["SETTING"]) == (f"{inner.root}/data", "mine")
    assert found["PATH"].startswith(f"{inner.root}/tools:{inner.root}/bin:")
    only = [name for name in found if name.startswith("ONLY_")]
    assert only == [f"ONLY_{version.replace('.', '_')}"]


def test_another_environments_modules_are_not_imported(version):
    inner, outer = landed(version), other_than(version)
    code = "import from_activation; print(from_activation.__file__.rstrip('c'))"
    assert outer.output(RUN, inner.python, "-c", code) == f"{inner.root}/modules/from_activation.py"


def test_a_child_of_the_same_environment_sees_the_same_variables(version):
    env = landed(version)
    code = "import json, os; print(json.dumps(dict(os.environ)))"
    options = {"env": {"LC_ALL": "C.UTF-8"}}
    child = json.loads(env.output(RUN, env.python, "-c", code, **options))
    assert child == json.loads(env.output(code, **options))
