"""An archive's bytes depend on the environment and the options, and say nothing of the builder."""

import os
import random
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest

from support.envpack import envpack_binary, pack, run_envpack
from support.process import UnavailableError, run
from support.tiny_env import SITE, contents, tiny_env, write

FORMATS = ["tar.gz", "zip", "tar", "tar.zst", "tar.bz2", "tar.xz", "squashfs"]
STRANGER = 1515433866


@pytest.mark.parametrize("format_name", FORMATS)
def test_another_time_zone_locale_umask_order_and_thread_count(format_name, tmp_path):
    prefix = tmp_path / "env"
    names = ["a", "B", "_c", "é", "I", "z.1", "z-1", "z/1"]

    def packed(order, umask, seconds, threads, **variables):
        tiny_env(prefix, reverse=order < 0)
        for name in names[::order]:
            write(prefix / "share" / name, name)
        for path in prefix.rglob("*"):
            path.chmod((0o777 if path.stat().st_mode & 0o100 else 0o666) & ~umask)
            os.utime(path, (seconds, seconds))
        output = tmp_path / f"{seconds}.{format_name}"
        options = {"env": os.environ | variables, "umask": umask}
        run_envpack("pack", "-p", prefix, "-o", output, "-j", threads, **options)
        assert output.stat().st_mode & 0o777 == 0o666 & ~umask
        shutil.rmtree(prefix)
        return output.read_bytes()

    first = packed(1, 0o002, -86400, "1", TZ="UTC", LC_ALL="C")
    assert packed(-1, 0o077, 2**33, "5", TZ="XXX-13:45", LC_ALL="C.UTF-8") == first
    assert packed(1, 0o022, 0, "2", TZ="XXX+11", LC_ALL="xx_YY.missing") == first


@pytest.mark.parametrize("level", ["1", "2"])
def test_where_memory_lies_does_not_change_the_bytes(level, tmp_path):
    """ISA-L hashes an address, which matters to a few inputs whose first bytes recur."""
    prefix = tiny_env(tmp_path / "env")
    generator = random.Random(0)
    for number in range(600):
        write(prefix / f"share/{number}", generator.randbytes(30).hex() * 4)
    args = ("-f", "--compress-level", level)
    assert len({pack(prefix, tmp_path / "env.zip", *args).read_bytes() for _ in range(6)}) == 1


def test_another_user_gets_the_same_bytes_with_uid_0():
    if os.geteuid() != 0:
        raise UnavailableError("only root can pack as another user")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        prefix = tiny_env(root / "env")
        ours = pack(prefix, root / "ours.tar")
        program = shutil.copy(envpack_binary(), root)
        run(["chown", "-hR", f"{STRANGER}:{STRANGER}", root])
        command = [program, "pack", "-p", prefix, "-o", root / "theirs.tar"]
        run(command, user=STRANGER, group=STRANGER, cwd=root)
        assert (root / "theirs.tar").read_bytes() == ours.read_bytes()
        with tarfile.open(ours) as archive:
            assert {(member.uid, member.gid) for member in archive} == {(0, 0)}


def test_the_builders_variables_paths_and_credentials_stay_behind(tmp_path):
    home = tmp_path / "BUILDER"
    prefix = tiny_env(home / "env")
    write(prefix / "etc/conda/activate.d/a.sh", 'export SEEN="$USER $API_TOKEN $HOME $PWD"\n')
    write(prefix / "conda-meta/history", f"# cmd: {home}/conda create\n+file://{home}/c::a-1-0\n")
    write(
        prefix / "conda-meta/c-1-0.json",
        f'{{"url": "https://me:SECRET@host/c.conda?key=SECRET", "link": {{"source": "{home}"}},'
        f'"extracted_package_dir": "{home}/pkgs/c", "auth": "me:SECRET"}}',
    )
    write(prefix / SITE / "b-1.dist-info/direct_url.json", f'{{"url": "file://{home}/b.whl"}}')
    variables = {"HOME": str(home), "USER": "BUILDER", "API_TOKEN": "SECRET"}
    output, sbom = home / "env.tar", home / "sbom.json"
    args = ["pack", "-p", prefix, "-o", output, "--sbom", sbom]
    result = run_envpack(*args, env=os.environ | variables, cwd=home)
    assert "SECRET" not in result.stdout + result.stderr
    for written in (output.read_bytes(), sbom.read_bytes()):
        assert (written.count(b"SECRET"), written.count(b"BUILDER")) == (0, 0)


@pytest.mark.parametrize("name", ["conda-meta/a-1.0-0.json", "conda-meta/state"])
def test_the_message_about_a_damaged_file_does_not_quote_it(name, tmp_path):
    prefix = tiny_env(tmp_path / "env")
    write(prefix / name, '{"url": "https://me:SECRET@host')
    message = run_envpack("pack", "-p", prefix, "--dry-run", check=False).stderr
    assert name in message
    assert "SECRET" not in message


def test_a_cleaned_package_cache_changes_nothing(tmp_path):
    prefix = tiny_env(tmp_path / "env")
    cached = write(tmp_path / "pkgs/c-1-0/lib/c", "c")
    (prefix / "lib/c").hardlink_to(cached)
    record = f'{{"files": ["lib/c"], "link": {{"source": "{cached.parents[1]}", "type": 1}}}}'
    write(prefix / "conda-meta/c-1-0.json", record)
    before = pack(prefix, tmp_path / "before.tar").read_bytes()
    shutil.rmtree(tmp_path / "pkgs")
    assert pack(prefix, tmp_path / "after.tar").read_bytes() == before


@pytest.mark.parametrize("format_name", ["tar.gz", "zip", "squashfs", "no-archive"])
def test_nothing_is_staged_in_tmpdir(format_name, tmp_path):
    source = pack(tiny_env(tmp_path / "env"), tmp_path / "source.tar")
    variables = os.environ | {"TMPDIR": "/dev/null/nowhere"}
    for prefix in (tmp_path / "env", source):
        output = tmp_path / f"{prefix.name}.packed"
        run_envpack("pack", "-p", prefix, "-o", output, "--format", format_name, env=variables)
        assert output.exists()


@pytest.mark.parametrize("format_name", ["tar.gz", "zip", "no-archive"])
def test_an_output_inside_the_environment_is_not_packed_into_itself(format_name, tmp_path):
    prefix = tiny_env(tmp_path / "env")
    (tmp_path / "alias").symlink_to(prefix)

    def packed(output):
        pack(prefix, output, "-f", "--format", format_name)
        return contents(output) if output.is_dir() else output.read_bytes()

    outside = packed(tmp_path / "outside")
    for spelling in (prefix, prefix, tmp_path / "alias"):
        assert packed(spelling / "etc/packed") == outside
