"""Awkward build prefixes give working archives."""

import tempfile
from pathlib import Path

import pytest

from support.conda_envs import SMALL, private_env
from support.envpack import pack
from support.probing import assert_works
from support.trees import files_containing
from support.worker import Worker


@pytest.fixture(scope="module")
def short_env():
    with tempfile.TemporaryDirectory(prefix="", dir="/tmp") as directory:
        yield private_env(SMALL, Path(directory, "e"))


@pytest.fixture(scope="module")
def other_paths(short_env):
    """Paths that have the prefix in them, and are not in the environment."""
    return [f"{short_env}2/data", f"{short_env}-old", f"{short_env}.bak", f"/mnt{short_env}/data"]


@pytest.fixture(scope="module")
def short_node(short_env, other_paths):
    lines = [f"{short_env}/ssl/cacert.pem", *other_paths]
    (short_env / "paths.conf").write_text("\n".join(lines))
    with Worker(hidden=[short_env]) as worker:
        worker.localize(pack(short_env, short_env.with_name("short.tar.gz")))
        yield worker


def test_a_prefix_shorter_than_the_anchor(short_env, short_node):
    assert len(str(short_env)) < len("/proc/self/fd/900")

    assert_works(short_node)


def test_a_prefix_that_is_part_of_other_paths(short_node, other_paths):
    root = (short_node.container / "environment").resolve()
    ours, *others = (root / "paths.conf").read_text().splitlines()

    assert others == other_paths
    resolved = short_node.python("import os, sys; print(os.path.realpath(sys.argv[1]))", ours)
    assert resolved == f"{root}/ssl/cacert.pem"


def test_a_prefix_with_a_space(worker, tmp_path):
    prefix = private_env(SMALL, tmp_path / "my envs/the env")
    worker.hidden.append(prefix)

    root = worker.localize(pack(prefix, tmp_path / "env.tar.gz"))

    assert_works(worker)
    assert files_containing(root, prefix) == set()


def test_a_prefix_given_through_a_symlink(worker, small_env, tmp_path):
    (tmp_path / "link").symlink_to(small_env)

    root = worker.localize(pack(tmp_path / "link", tmp_path / "env.tar.gz"))

    assert_works(worker)
    assert files_containing(root, small_env) == set()


def test_a_prefix_installed_through_a_symlink_and_given_by_its_real_path(worker, tmp_path):
    installed = private_env(SMALL, tmp_path / "home/env")
    # Installers may resolve links, so the link is made afterwards, as when a disk fills up.
    (tmp_path / "home").rename(tmp_path / "disk")
    (tmp_path / "home").symlink_to("disk")
    worker.hidden.append(tmp_path / "disk")

    root = worker.localize(pack(tmp_path / "disk/env", tmp_path / "env.tar.gz"))

    assert_works(worker)
    assert files_containing(root, installed) == set()
