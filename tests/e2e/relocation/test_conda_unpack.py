"""bin/conda-unpack writes the real path into a writable tree, as often as it is asked to."""

import shutil
from pathlib import Path

import pytest

from support.process import run
from support.pythons import landed, shared_worker

# Dies just before the third file would take its new content.
INTERRUPT = """
import os, runpy, sys
rename, calls = os.rename, []
def die_or_rename(*names):
    calls.append(names)
    if len(calls) == 4:
        os._exit(9)
    rename(*names)
os.rename = die_or_rename
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module", params=["2.7", "newest"])
def packed(request):
    return landed(request.param)


@pytest.fixture
def tree(packed):
    """Directories of the worker's user, filled with hard links to read-only files."""
    worker = shared_worker()
    top = worker.container / "trees"
    top.mkdir()
    run(["cp", "-al", packed.root, top / "first"])
    if worker.uid is not None:
        run(["find", top, "-type", "d", "-exec", "chown", str(worker.uid), "{}", "+"])
    yield top / "first"
    shutil.rmtree(top)


def unpack(root, *args, **options):
    return shared_worker().run(root / "bin/conda-unpack", *args, **options)


def move(root, name):
    return root.rename(root.with_name(name))


def assert_names_itself(root):
    assert (root / "etc/paths.conf").read_text() == f"data={root}/data\nboth={root}/a:{root}/b\n"
    assert (root / "etc/twin.conf").read_text() == (root / "etc/paths.conf").read_text()
    first_line = shared_worker().run(root / "bin/infocmp", "xterm").stdout.splitlines()[0]
    assert Path(first_line.partition("file: ")[2]).is_relative_to(root / "share/terminfo")


def anchored_files(root):
    names = {line.split()[0] for line in (root / ".envpack/anchors").read_text().splitlines()}
    return {name: ((root / name).stat().st_mode, (root / name).read_bytes()) for name in names}


def test_it_follows_the_tree_to_a_longer_and_a_shorter_path(tree):
    assert unpack(tree).stderr == ""
    assert_names_itself(tree)
    at_first = anchored_files(tree)
    for name in ("first, and then much longer", "f", "first"):
        tree = move(tree, name)
        assert unpack(tree).stderr == ""
        assert_names_itself(tree)
    assert anchored_files(tree) == at_first


def test_an_interrupted_run_is_finished_after_a_move(tree):
    command = [tree / "bin/python", "-BES", "-c", INTERRUPT, tree / "bin/conda-unpack"]
    assert shared_worker().run(*command, check=False).returncode == 9
    old, tree = bytes(tree), move(tree, "second")
    assert unpack(tree).stderr == ""
    assert_names_itself(tree)
    assert [name for name, (_, data) in anchored_files(tree).items() if old in data] == []


def test_other_names_of_a_hard_link_are_untouched(packed, tree):
    before = anchored_files(packed.root)
    assert (tree / "etc/paths.conf").samefile(packed.root / "etc/paths.conf")
    unpack(tree)
    assert_names_itself(tree)
    assert anchored_files(packed.root) == before


def test_a_binary_with_no_room_is_reported_and_goes_back_to_the_anchor(packed, tree):
    unpack(tree)
    tree = move(tree, "x" * 250)
    result = unpack(tree, check=False)
    assert result.returncode == 1
    assert "too long" in result.stderr
    code = "import os, ssl; print(os.path.realpath(ssl.get_default_verify_paths().openssl_cafile))"
    bundle = shared_worker().run(tree / "bin/python", "-c", code).stdout.strip()
    assert bundle == str((tree / "ssl/cert.pem").resolve())


def test_an_edited_file_is_reported_and_left(tree):
    edited = tree / "etc/paths.conf"
    edited.unlink()
    edited.write_text("mine\n")
    result = unpack(tree, check=False)
    assert (result.returncode, edited.read_text()) == (1, "mine\n")
    assert result.stderr == (
        "conda-unpack: left 'etc/paths.conf' as it is: it has changed since it was packed\n"
    )


def test_a_read_only_tree_is_refused_in_one_line(packed):
    result = unpack(packed.root, check=False)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "Read-only file system" in result.stderr


@pytest.mark.parametrize("name", ["a;b", "a:b", "it's", "a]b", "a\\b"])
def test_a_path_that_would_break_the_files_is_refused(tree, name):
    before = anchored_files(tree)
    result = unpack(tree, "--prefix", f"/opt/{name}", check=False)
    assert (result.returncode, anchored_files(tree)) == (1, before)
    assert "would break the files" in result.stderr
