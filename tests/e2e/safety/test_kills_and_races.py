"""Packs that are killed, that lose their reader, or that race for one path."""

import json
import os
import random
import signal
import stat
import subprocess
import time

import pytest

from support.envpack import envpack_binary, pack, pack_report
from support.injection import calls_on
from support.process import run
from support.tiny_env import SITE, contents, tiny_env, write

READERS = {
    "tar.gz": ("gzip", "-t"),
    "tar.zst": ("zstd", "-t"),
    "tar.bz2": ("bzip2", "-t"),
    "tar.xz": ("xz", "-t"),
    "zip": ("unzip", "-tq"),
    "tar": ("tar", "-tf"),
}


def start(prefix, output, *args, **options):
    command = [envpack_binary(), "pack", "-q", "-p", prefix, "-o", output, *args]
    return subprocess.Popen(command, stderr=subprocess.PIPE, **options)


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def test_200_kills_lose_nothing_and_leave_no_partial_file(tmp_path, directory):
    prefix = tiny_env(tmp_path / "env", noise=3 << 20)
    output = directory / "env.tar.gz"
    began = time.monotonic()
    pack(prefix, output)
    duration = time.monotonic() - began
    right = output.read_bytes()
    generator = random.Random(1)
    killed = 0
    for number in range(200):
        for path in directory.iterdir():
            path.unlink()
        replaces = number % 2 == 0
        if replaces:
            output.write_bytes(b"earlier")
        before = contents(directory)
        with start(prefix, output, *(["-f"] if replaces else [])) as process:
            time.sleep(generator.uniform(0, duration))
            process.kill()
        killed += process.returncode == -signal.SIGKILL
        allowed = [before, {output.name: right}]
        if replaces:  # Linux cannot link over a name, so the whole archive briefly has another.
            allowed += [before | {path.name: right} for path in directory.glob(".envpack-*.tmp")]
        is_allowed = contents(directory) in allowed
        assert is_allowed, (number, list(directory.iterdir()))
    assert killed > 0


@pytest.mark.parametrize("force", [False, True])
def test_racing_packs_do_not_mix_and_only_force_replaces(force, tmp_path, directory):
    prefixes = [tiny_env(tmp_path / f"env{n}", noise=(1 << 20) + n) for n in range(4)]
    archives = [pack(prefix, prefix.with_suffix(".tar.gz")).read_bytes() for prefix in prefixes]
    output = directory / "env.tar.gz"
    for _ in range(3):
        racers = [start(prefix, output, *(["-f"] if force else [])) for prefix in prefixes]
        messages = [racer.communicate()[1] for racer in racers]
        winners = [number for number, racer in enumerate(racers) if racer.returncode == 0]
        assert len(winners) == (4 if force else 1)
        assert sum(b"already exists" in message for message in messages) == 4 - len(winners)
        assert archives.index(output.read_bytes()) in winners
        assert list(directory.iterdir()) == [output]
        output.unlink()


@pytest.mark.parametrize("format_name", READERS)
def test_a_closed_pipe_is_an_error_that_says_so(format_name, tmp_path):
    prefix = tiny_env(tmp_path / "env", noise=200_000)
    with start(prefix, "-", "--format", format_name, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert b"Broken pipe" in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.parametrize("format_name", READERS)
@pytest.mark.parametrize("last", ["file", "directory"])
@pytest.mark.parametrize("failure", ["finding", "unreadable"])
def test_a_failed_stream_has_no_valid_ending(failure, last, format_name, tmp_path):
    prefix = tiny_env(tmp_path / "env")
    # Each fills a batch, so the stream stops after a file's last block or after a bare header.
    write(prefix / "var/a", bytes(3 << 20))
    if last == "directory":
        (prefix / "var/b").mkdir()
    unreadable = write(prefix / "var/c", b"c" * (3 << 20))
    stream = tmp_path / f"stream.{format_name}"
    args = ["--format", format_name, "--compress-level", "1"]
    command = [envpack_binary(), "pack", "-q", "-j1", "-p", prefix, "-o", "-", *args]
    if failure == "finding":
        command += ["--glibc", "2.0"]
    else:
        reads = calls_on(tmp_path, ["-p", prefix, "--dry-run"])
        reads = [c for c in reads if c.name == "pread64" and str(unreadable) in c.line]
        command = ["strace", "-o", "/dev/null", reads[-3].gets("error=EIO"), *command]
    with stream.open("wb") as file:
        assert subprocess.run(command, stdout=file, check=False).returncode == 1
    assert stream.stat().st_size > 0
    assert run([*READERS[format_name], stream], check=False).returncode != 0
    assert run([envpack_binary(), "validate", stream], check=False).returncode != 0


def test_a_pipe_or_socket_in_the_environment_is_named_and_never_opened(tmp_path):
    prefix = tiny_env(tmp_path / "env")
    names = ["bin/pipe", "conda-meta/pipe-1-0.json", f"{SITE}/pipe.pth", "conda-meta/state"]
    (prefix / "conda-meta/state").unlink()
    for name in names:
        os.mkfifo(prefix / name)
    os.mknod(prefix / "etc/socket", stat.S_IFSOCK)
    args = ["-p", prefix, "-o", tmp_path / "env.tar", "-f"]
    opened = "".join(c.line for c in calls_on(tmp_path, args) if c.name.startswith("open"))
    report = json.dumps(pack_report(prefix, tmp_path / "env.tar", "-f")["findings"])
    listing = run(["tar", "-tf", tmp_path / "env.tar"]).stdout
    for name in [*names, "etc/socket"]:
        assert (name in report, name in listing, name in opened) == (True, False, False), name
