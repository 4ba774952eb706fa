"""The cache keeps to its limit, spares what is in use, heals, and serves many processes at once."""

import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.envpack import envpack_binary, pack, run_envpack
from support.projects import tiny_env_with_project
from support.tiny_env import SITE, contents, tiny_env, write

JOB = ("--", "--master", "yarn", "job.py")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch) -> Path:
    monkeypatch.setenv("ENVPACK_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def prefix(tmp_path) -> Path:
    return tiny_env_with_project(tmp_path)


def paths_in(command: str) -> list[Path]:
    """The archives, and then the driver's Python."""
    words = shlex.split(command)
    archives = words[words.index("--archives") + 1].split(",")
    [driver] = [word.split("=")[1] for word in words if word.startswith("spark.pyspark.driver")]
    return [*(Path(archive.split("#")[0]) for archive in archives), Path(driver)]


def shipped(*source, **options) -> list[Path]:
    return paths_in(run_envpack("submit", "--print", *source, *JOB, **options).stdout)


def cache_says(*args) -> dict:
    return json.loads(run_envpack("cache", "--json", *args).stdout)


def test_the_least_recently_used_goes_first(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVPACK_CACHE_LIMIT", "2.6MB")
    first, second, third = (
        pack(tiny_env(tmp_path / f"env{n}", noise=1_000_000 + n), tmp_path / f"{n}.tar.gz")
        for n in range(3)
    )
    pythons = {archive: shipped(archive)[-1] for archive in (first, second, first, third)}
    assert [python.exists() for python in pythons.values()] == [True, False, True]
    assert 2_000_000 < cache_says("info")["size"] <= cache_says("info")["limit"] == 2_600_000
    assert cache_says("prune", "--max-size", "1.5MB")["entries"] == 1
    assert [python.exists() for python in pythons.values()] == [False, False, True]
    cache_says("clean")
    assert cache_says("info")["size"] == 0


def test_a_job_larger_than_the_limit_still_has_its_files(prefix, monkeypatch):
    monkeypatch.setenv("ENVPACK_CACHE_LIMIT", "1kB")
    assert all(path.exists() for path in shipped("-p", prefix))


@pytest.mark.parametrize("how", ["submitted", "pasted"])
def test_what_a_running_job_uses_stays(how, prefix, tmp_path, monkeypatch):
    # With its arguments gone, only what the job has inherited can protect the files.
    wait = "exec cat" if how == "submitted" else "read -r line; true"
    script = f'#!/bin/sh\n[ "$1" = --version ] && exit\necho "$@"\n{wait}\n'
    write(tmp_path / "bin/spark-submit", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.defpath}")
    command = [envpack_binary(), "submit", "-p", prefix, *JOB]
    if how == "pasted":
        command = shlex.split(run_envpack("submit", "--print", "-p", prefix, *JOB).stdout)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as job:
        paths = paths_in(job.stdout.readline())
        assert cache_says("clean")["in_use"] == 4
        assert all(path.exists() for path in paths)
    assert cache_says("clean")["in_use"] == 0
    assert not any(path.exists() for path in paths)


@pytest.mark.parametrize("harm", ["removed", "emptied", "scrambled"])
def test_damage_to_any_file_is_healed(harm, prefix, cache):
    def all_it_names(paths: list[Path]) -> list:
        root = paths[-1].parents[1]
        trees = [contents(root.resolve()), contents(root.with_name("environment-project"))]
        return [*(path.read_bytes() for path in paths), *trees]

    sound = all_it_names(shipped("-p", prefix))
    for path in [path for path in cache.rglob("*") if path.is_file() and not path.is_symlink()]:
        content = path.read_bytes()
        path.unlink()
        if harm != "removed":
            path.write_bytes(content[::-1] if harm == "scrambled" else b"")
        assert all_it_names(shipped("-p", prefix)) == sound, path


def test_many_at_once_pack_once(prefix):
    with ThreadPoolExecutor(12) as pool:
        results = list(
            pool.map(lambda _: run_envpack("submit", "--print", "-p", prefix, *JOB), range(12))
        )
    assert len({result.stdout for result in results}) == 1
    assert sum("Packed" in result.stderr for result in results) == 1


def test_cleaning_at_the_same_time_breaks_no_job(prefix, tmp_path, monkeypatch):
    check = 'for word; do case $word in *driver.python=*) test -x "${word#*=}" || exit;; esac; done'
    write(tmp_path / "bin/spark-submit", f"#!/bin/sh\n{check}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.defpath}")
    commands = [("submit", "-p", prefix, *JOB), ("cache", "clean")] * 40
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda words: run_envpack(*words, check=False), commands))
    assert [result.stderr for result in results if result.returncode != 0] == []


def test_commands_work_when_it_cannot_be_written(prefix, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVPACK_CACHE_DIR", str(write(tmp_path / "a file", "") / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    archive = pack(prefix, tmp_path / "env.tar.gz")
    run_envpack("validate", archive)
    for source in (["-p", prefix], [archive]):
        assert all(path.exists() for path in shipped(*source))


def test_other_files_in_its_directory_are_never_removed(prefix, cache):
    theirs = [write(cache / path, "mine") for path in ("notes.txt", "archives/old.tar.gz")]
    shipped("-p", prefix)
    cache_says("clean")
    assert all(path.exists() for path in theirs)


def test_a_changed_archive_of_the_same_name_gets_another_copy(prefix, tmp_path):
    old = shipped(pack(prefix, tmp_path / "env.tar.gz"))[-1]
    write(prefix / SITE / "more.py", "")
    new = shipped(pack(prefix, tmp_path / "env.tar.gz", "--force"))[-1]
    assert [(python.parents[1] / SITE / "more.py").exists() for python in (old, new)] == [
        False,
        True,
    ]
