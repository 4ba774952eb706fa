"""The runtime in a real Python, on another CPU and on the oldest glibc."""

import shutil

import pytest

from support.conda_envs import OLD_GLIBC, Recipe, cached_env
from support.envpack import pack, problems
from support.process import require_program
from support.pythons import RECIPES

pytestmark = pytest.mark.wide

ARM = Recipe("aarch64", ("python=3.12",), "linux-aarch64")
PROBE = """
import os, ssl, subprocess
os.closerange(3, 4096)
print(ssl.create_default_context().cert_store_stats()["x509_ca"] > 50, os.environ["CONDA_PREFIX"])
print(subprocess.check_output(["/bin/ls", "-m", "/proc/self/fd"], text=True), end="")
"""


def test_python_for_aarch64_runs_under_qemu(worker, tmp_path):
    archive = pack(cached_env(ARM), tmp_path / "env.tar.gz")
    assert problems(archive) == []
    root = worker.localize(archive)
    qemu = [
        require_program("qemu-aarch64-static", "qemu-user-static"),
        "-L",
        "/usr/aarch64-linux-gnu",
    ]
    result = worker.run(*qemu, "./environment/bin/python", "-c", PROBE)
    assert (result.stdout, result.stderr) == (f"True {root}\n0, 1, 2, 3, 999\n", "")


def test_python_runs_on_glibc_2_17(worker, tmp_path):
    glibc = worker.new_cache_entry() / "lib64"
    shutil.copytree(
        cached_env(OLD_GLIBC) / "x86_64-conda-linux-gnu/sysroot/lib64", glibc, symlinks=True
    )
    root = worker.localize(pack(cached_env(RECIPES["newest"]), tmp_path / "env.tar.gz"))
    # Run this way, the loader runs a program's constructors twice, which crashes older Pythons.
    loader = [glibc / "ld-2.17.so", "--library-path", glibc]
    code = PROBE + "print(os.confstr('CS_GNU_LIBC_VERSION'))"
    result = worker.run(*loader, root / "bin/python", "-c", code)
    assert result.stdout == f"True {root}\n0, 1, 2, 3, 999\nglibc 2.17\n"
    assert result.stderr.strip() == ""
