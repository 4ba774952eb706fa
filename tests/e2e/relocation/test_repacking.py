"""An unpacked archive can be moved, changed and packed again."""

import pytest

from support.envpack import pack
from support.probing import BASIC, assert_works
from support.process import run
from support.trees import files_containing
from support.worker import Worker


def unpack(archive, root):
    root.mkdir()
    run(["tar", "-xzf", archive, "-C", root])
    return root


@pytest.fixture
def node(tmp_path):
    with Worker(hidden=[tmp_path]) as worker:
        yield worker


def test_a_tree_that_was_used_works_after_each_of_two_moves(worker, small_archive):
    root = worker.localize(small_archive)
    run([root / "bin/python", "-c", "import json, ssl, sysconfig; sysconfig.get_config_vars()"])

    # python3-config does not quote its own path, so a space breaks it in any installation.
    probes = [probe for probe in BASIC if probe != "python_config"]

    for name in ("a", "a much longer name, with spaces"):
        root = root.rename(worker.new_cache_entry() / name)
        assert_works(worker, probes, python=root / "bin/python")


def test_it_works_after_being_unpacked_and_packed_twice(node, small_archive, tmp_path):
    first = unpack(small_archive, tmp_path / "first")
    # New content may draw a new anchor, and this file names the place where the tree now is.
    added = f"BUNDLE = '{first}/ssl/cacert.pem'\n"
    (first / "lib/python3.12/site-packages/added.py").write_text(added)
    second = unpack(pack(first, tmp_path / "second.tar.gz"), tmp_path / "second")

    root = node.localize(pack(second, tmp_path / "third.tar.gz"))

    assert_works(node)
    assert node.python("import added, os; print(os.path.isfile(added.BUNDLE))") == "True"
    assert files_containing(root, tmp_path) == set()


def test_it_works_when_packed_again_after_conda_unpack(node, small_archive, tmp_path):
    first = unpack(small_archive, tmp_path / "first")
    run([first / "bin/conda-unpack"])

    root = node.localize(pack(first, tmp_path / "again.tar.gz"))

    assert_works(node)
    assert files_containing(root, first) == set()


def test_an_unpacked_archive_can_be_packed_for_a_destination(node, small_archive, tmp_path):
    first = unpack(small_archive, tmp_path / "first")
    destination = node.new_cache_entry() / "anaconda3"

    node.localize(pack(first, tmp_path / "again.tar.gz", "-d", destination), root=destination)

    variables = {"ENVPACK_NO_HOOK": "1", "PATH": f"{destination}/bin:/usr/bin:/bin"}
    assert_works(node, env=variables)
