"""With --dest-prefix, an archive is an ordinary installation at its destination."""

import re

import pytest

from support.envpack import pack, run_envpack
from support.probing import STANDARD_LIBRARY, assert_works
from support.trees import files_containing
from support.worker import Worker


@pytest.fixture(scope="module")
def node():
    with Worker() as worker:
        yield worker


@pytest.fixture(scope="module")
def destination(node, small_env, tmp_path_factory):
    path = node.new_cache_entry() / "opt/bigdata/anaconda3"
    path.parent.mkdir(parents=True)
    for parent in path.parents[:2]:
        parent.chmod(0o755)
    archive = tmp_path_factory.mktemp("destination") / "env.tar.gz"
    return node.localize(pack(small_env, archive, "--dest-prefix", path), root=path)


def test_python_works_there_with_no_variables(node, destination):
    assert_works(node, STANDARD_LIBRARY, python=destination / "bin/python")


def test_its_programs_work_from_path_without_any_hook(node, destination):
    variables = {"ENVPACK_NO_HOOK": "1", "PATH": f"{destination}/bin:/usr/bin:/bin"}

    assert_works(node, python=destination / "bin/python", env=variables)


def test_native_tools_work_there_outside_python(node, destination):
    directory = node.run(destination / "bin/openssl", "version", "-d").stdout
    description = node.run(destination / "bin/infocmp", "wy350").stdout

    assert directory == f'OPENSSLDIR: "{destination}/ssl"\n'
    assert f"from file: {destination}/share/terminfo/" in description


def test_files_name_neither_the_build_prefix_nor_an_anchor(destination, small_env):
    assert files_containing(destination, small_env) == set()
    assert files_containing(destination, "/proc/self/fd/9") == set()


def test_a_path_that_does_not_fit_is_refused_with_the_file_and_the_room(small_env, tmp_path):
    too_long = "/opt" + "/directory" * 30

    result = run_envpack(
        "pack", "-p", small_env, "-o", tmp_path / "env.tar.gz", "-d", too_long, check=False
    )

    assert result.returncode == 1
    refusal = re.fullmatch(
        r"error: cannot write the destination into (?P<file>.+)\n"
        rf"  cause: {too_long} takes 304 bytes, and this binary has room for (?P<room>\d+)\n"
        r"  hint: choose a shorter destination, .*\n",
        result.stderr,
    )
    assert refusal, result.stderr
    assert bytes(small_env) in (small_env / refusal["file"]).read_bytes()
    assert int(refusal["room"]) == 255  # the length of conda-forge's placeholder
    assert list(tmp_path.iterdir()) == []
