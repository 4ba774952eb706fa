"""Past the limits of the classic tar and zip headers."""

import zipfile

import pytest

from support.envpack import pack, problems
from support.process import run
from support.tiny_env import tiny_env, write

pytestmark = pytest.mark.wide


def with_sparse_file(prefix, size):
    with write(tiny_env(prefix) / "share/huge", b"\0start").open("r+b") as file:
        file.seek(size - 3)
        file.write(b"end")
    write(prefix / "share/later", "later")
    return prefix


def test_more_than_65535_files(tmp_path):
    prefix = tiny_env(tmp_path / "env")
    names = {f"share/{number // 1000}/{number}" for number in range(66_000)}
    for name in names:
        write(prefix / name, name)
    for suffix, lister in (("tar.gz", ("tar", "-tf")), ("zip", ("unzip", "-Z1"))):
        archive = pack(prefix, tmp_path / f"env.{suffix}")
        assert names <= set(run([*lister, archive]).stdout.splitlines())
        on_yarn = problems(archive, "--target", "yarn")
        assert [found for found in on_yarn if found["severity"] == "error"] == []


def test_a_file_over_8_gib_in_a_tar(tmp_path):
    prefix = with_sparse_file(tmp_path / "env", (8 << 30) + 5)
    archive = pack(prefix, tmp_path / "env.tar.zst")
    # GNU tar compares the size and every byte, and would differ only over the fixed time.
    result = run(["tar", "-df", archive, "-C", prefix, "share/huge", "share/later"], check=False)
    assert result.stderr == ""
    differences = {line.split(": ")[1] for line in result.stdout.splitlines()}
    assert differences - {"Uid differs", "Gid differs", "Mode differs"} == {"Mod time differs"}


def test_a_file_over_4_gib_in_a_zip(tmp_path):
    size = (4 << 30) + 5
    archive = pack(with_sparse_file(tmp_path / "env", size), tmp_path / "env.zip")
    with zipfile.ZipFile(archive) as packed, packed.open("share/huge") as file:
        file.seek(size - 3)
        assert file.read() == b"end"  # Reaching the end checks the CRC.
        assert packed.read("share/later") == b"later"
