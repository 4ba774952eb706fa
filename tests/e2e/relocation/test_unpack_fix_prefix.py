"""`unpack --fix-prefix` leaves the tree that tar and the archive's own conda-unpack would."""

import hashlib
from pathlib import Path

import pytest

from support.conda_envs import CONDA_PACK, cached_env
from support.envpack import run_envpack
from support.probing import assert_works
from support.process import run
from support.worker import Worker


def contents(root: Path) -> dict[str, str]:
    return {
        str(path.relative_to(root)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in root.rglob("*")
        if path.is_file()
    }


@pytest.fixture(scope="module", params=["envpack", "conda-pack"])
def archive(request, small_env, tmp_path_factory):
    if request.param == "envpack":
        return request.getfixturevalue("small_archive")
    path = tmp_path_factory.mktemp("conda-pack") / "theirs.tar"
    run([cached_env(CONDA_PACK) / "bin/conda-pack", "-q", "-p", small_env, "-o", path])
    return path


@pytest.fixture(scope="module")
def node(archive):
    with Worker() as worker:
        root = worker.new_cache_entry() / "env"
        run_envpack("unpack", archive, root, "--fix-prefix", umask=0o022)
        worker.link(root)
        yield worker


@pytest.fixture
def root(node):
    return (node.container / "environment").resolve()


def test_it_works_without_the_hook(node, root):
    variables = {"ENVPACK_NO_HOOK": "1", "PATH": f"{root}/bin:/usr/bin:/bin"}

    assert_works(node, env=variables)
    assert str(root) in node.run(root / "bin/openssl", "version", "-d").stdout


def test_it_writes_the_same_bytes_as_conda_unpack(archive, root):
    ours = root.rename(root.with_name("ours"))
    try:
        root.mkdir()
        run(["tar", "-xf", archive, "-C", root])
        run([root / "bin/python", "-B", root / "bin/conda-unpack"])
        expected = contents(root)
    finally:
        root.rename(root.with_name("theirs"))
        ours.rename(root)

    assert {name for name, _ in contents(root).items() ^ expected.items()} == set()
