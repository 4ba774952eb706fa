"""Packing never modifies the environment, whose files may be links into the package cache."""

import os
import shutil

from support.envpack import pack
from support.process import run
from support.rich_env import gdb_links
from support.trees import snapshot


def test_libarrows_activation_script_writes_into_its_environment(rich_env, tmp_path):
    """Otherwise the next test would prove nothing about activation scripts."""
    shutil.copytree(rich_env / "share/gdb", tmp_path / "share/gdb", symlinks=True)
    script = rich_env / "etc/conda/activate.d/libarrow_activate.sh"

    run(["bash", "-c", '. "$0"', script], env={"CONDA_PREFIX": str(tmp_path), "PATH": os.defpath})

    assert any(path.is_symlink() for path in gdb_links(tmp_path).rglob("*"))


def test_packing_changes_nothing_in_the_environment(rich_env, tmp_path):
    before = snapshot(rich_env)

    pack(rich_env, tmp_path / "env.tar.gz").unlink()

    assert snapshot(rich_env) ^ before == set()
    assert not gdb_links(rich_env).exists()
