"""An environment that only its owner can read, and nobody can run, starts for another user."""

import os
import stat

import pytest

from support.conda_envs import SMALL, private_env
from support.envpack import pack
from support.process import run
from support.pyspark_install import pyspark
from support.unpackers import Unpacker, unpack


@pytest.fixture(scope="module")
def locked_env(tmp_path_factory):
    prefix = private_env(SMALL, tmp_path_factory.mktemp("locked") / "env", umask=0o077)
    interpreter = (prefix / "bin/python").resolve()
    assert interpreter.stat().st_nlink == 1, "chmod would reach the package cache"
    assert stat.S_IMODE((prefix / "bin/pip").stat().st_mode) == 0o700
    interpreter.chmod(0o644)
    return prefix


@pytest.fixture(scope="module")
def locked_archive(locked_env):
    return pack(locked_env, locked_env.with_name("locked.tar.gz"))


@pytest.mark.parametrize("unpacker", Unpacker, ids=lambda unpacker: unpacker.value)
def test_python_and_pip_run_after_the_real_unpacker(unpacker, locked_env, locked_archive, worker):
    worker.hidden.append(locked_env)
    root = worker.link(unpack(pyspark(), worker, unpacker, locked_archive))

    identity = worker.python("import os; print(os.getuid(), os.readlink('/proc/self/exe'))")
    pip_version = worker.run("./environment/bin/pip", "--version").stdout

    assert identity == f"{worker.uid or os.getuid()} {root}/bin/python3.12"
    pip_package = pip_version.partition(" from ")[2].rpartition(" (python 3.12)")[0]
    assert (worker.container / pip_package).resolve() == root / "lib/python3.12/site-packages/pip"


def test_plain_tar_of_the_same_environment_fails_with_error_13(locked_env, worker, tmp_path):
    archive = tmp_path / "plain.tgz"
    run(["tar", "-I", "gzip -1", "-cf", archive, "-C", locked_env, "bin"])
    worker.link(unpack(pyspark(), worker, Unpacker.SPARK, archive))

    result = worker.run("./environment/bin/python", "-V", check=False)

    assert "error=13, Permission denied" in result.stderr
