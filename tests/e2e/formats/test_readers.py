"""Programs that share no code with the writer read the whole archive, and agree on it."""

import hashlib
import os
import zlib
from pathlib import Path

import pytest

from support.process import require_program, run

# The `data` filter arrived in Python 3.12, so this runs on the small environment's Python.
EXTRACT_AS_STREAM = """
import sys, tarfile
with tarfile.open(sys.argv[1], "r|gz") as archive:
    archive.extractall(sys.argv[2], filter="data")
"""


def describe_tree(root: Path) -> dict[str, str]:
    return {str(path.relative_to(root)): describe(path) for path in root.rglob("*")}


def describe(path: Path) -> str:
    if path.is_symlink():
        return f"link to {os.path.normpath(path.readlink())}"
    if path.is_dir():
        return "directory"
    return f"{path.stat().st_mode:o} {hashlib.sha256(path.read_bytes()).hexdigest()}"


def extract(command: list, destination: Path) -> dict[str, str]:
    assert run([*command, destination], umask=0o022).stderr == ""
    return describe_tree(destination)


@pytest.fixture(scope="module")
def gnu_tar_tree(small_archive, tmp_path_factory):
    return extract(["tar", "-xzf", small_archive, "-C"], tmp_path_factory.mktemp("gnu-tar"))


def test_gnu_tar_finds_the_standard_library_unchanged(gnu_tar_tree, small_env):
    modules = [
        path
        for path in (small_env / "lib/python3.12").rglob("*.py")
        if not path.is_symlink() and os.fsencode(small_env) not in path.read_bytes()
        if not path.match("python3.12/venv/__init__.py")  # envpack adds to it
    ]
    assert len(modules) > 500

    for path in modules:
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        assert gnu_tar_tree[str(path.relative_to(small_env))].endswith(digest), path


def test_bsdtar_extracts_what_gnu_tar_does(gnu_tar_tree, small_archive, tmp_path):
    bsdtar = require_program("bsdtar", "libarchive-tools")

    assert extract([bsdtar, "-xzf", small_archive, "-C"], tmp_path) == gnu_tar_tree


def test_tarfile_streams_what_gnu_tar_extracts(gnu_tar_tree, small_archive, small_env, tmp_path):
    python = [small_env / "bin/python", "-B", "-c", EXTRACT_AS_STREAM, small_archive]

    assert extract(python, tmp_path) == gnu_tar_tree


def test_the_archive_is_one_gzip_member_ending_in_tars_end_marker(small_archive):
    member = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)

    tar = member.decompress(small_archive.read_bytes())

    assert member.eof
    assert member.unused_data == b""
    assert tar.endswith(bytes(1024))
