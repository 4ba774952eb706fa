"""An archive's bytes depend on the environment alone."""

import filecmp

import pytest

from support.envpack import pack


@pytest.mark.parametrize("threads", ["2", "7"])
def test_the_thread_count_does_not_change_the_bytes(threads, small_env, tmp_path):
    serial = pack(small_env, tmp_path / "serial.tar.gz", "-j", "1")
    parallel = pack(small_env, tmp_path / "parallel.tar.gz", "-j", threads)

    assert filecmp.cmp(serial, parallel, shallow=False)
