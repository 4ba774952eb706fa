"""An archive has the bytecode that a read-only worker could never save, whatever was imported."""

import os
import shutil
from pathlib import Path

import pytest

from support.base_pythons import system_base
from support.conda_envs import SMALL, cached_env, private_env
from support.envpack import pack, packed_files, problems
from support.probing import assert_works, compiled_on_import
from support.process import run
from support.pythons import RECIPES
from support.tiny_env import write
from support.trees import files_containing, snapshot
from support.worker import Worker

LIBRARY = "lib/python3.12"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """An environment with missing bytecode, stale bytecode and a file that cannot compile."""
    prefix = private_env(SMALL, tmp_path_factory.mktemp("bytecode") / "env")
    packages = prefix / LIBRARY / "site-packages"
    (packages / "edited.py").write_text("VALUE = 'old'\n")
    (packages / "located.py").write_text(f"BUNDLE = '{prefix}/ssl/cacert.pem'\n")
    run([prefix / "bin/python", "-I", "-c", "import edited, located"])
    (packages / "edited.py").write_text("VALUE = 'newer'\n")
    (packages / "broken.py").write_text("print 'Python 2'\n")
    shutil.rmtree(prefix / LIBRARY / "json/__pycache__", ignore_errors=True)
    return prefix


@pytest.fixture(scope="module")
def before(source):
    return snapshot(source)


@pytest.fixture(scope="module")
def node(source, before):
    with Worker(hidden=[source]) as worker:
        worker.localize(pack(source, source.with_name("compiled.tar.gz")))
        yield worker


def test_with_no_compile_the_worker_compiles_and_never_runs_stale_code(
    source, before, worker, tmp_path
):
    worker.hidden.append(source)
    worker.localize(pack(source, tmp_path / "plain.tar.gz", "--no-compile"))

    assert any(path.endswith("json/decoder.py") for path in compiled_on_import(worker, "json"))
    assert worker.python("import edited; print(edited.VALUE)") == "newer"
    assert worker.python("import located, os; print(os.path.isfile(located.BUNDLE))") == "True"


def test_missing_stale_and_rewritten_modules_need_no_compiling(node):
    assert compiled_on_import(node, "json, edited, located, zoneinfo, pip._internal.cli.main") == []


def test_the_new_bytecode_is_that_of_the_packed_source(node):
    assert node.python("import edited; print(edited.VALUE)") == "newer"
    assert node.python("import located, os; print(os.path.isfile(located.BUNDLE))") == "True"
    assert_works(node)


def test_the_new_bytecode_does_not_name_the_build_prefix(node, source):
    assert files_containing(node.container / "environment", source) == set()


def test_a_file_that_cannot_compile_is_packed_without_bytecode(node):
    packages = node.container / "environment" / LIBRARY / "site-packages"

    assert (packages / "broken.py").read_text() == "print 'Python 2'\n"
    assert list(packages.glob("__pycache__/broken.*")) == []


def test_compiling_does_not_write_to_the_environment(node, source, before):
    assert snapshot(source) ^ before == set()


SAMPLE = """# coding: utf-8
def f(a, b=(1, 2.5, 10 ** 30, 3j, b"x", u"é", "{", "")):
    return [lambda: c in {"p", "q", None, (1, "r"), 7} for c in a if c != "a b"][1:2]
"""
SAME_CODE = """
import marshal, sys
for source, pyc in zip(sys.argv[1::2], sys.argv[2::2]):
    header = 8 if sys.version_info < (3,) else 12 if sys.version_info < (3, 7) else 16
    loaded = marshal.loads(open(pyc, "rb").read()[header:])
    assert loaded == compile(open(source, "rb").read(), source, "exec"), source
"""


@pytest.mark.parametrize("version", RECIPES)
def test_bytecode_is_the_same_whoever_compiled_it_and_is_the_sources_code(version, tmp_path):
    base, prefix = cached_env(RECIPES[version]), tmp_path / "env"
    [library] = [
        path.parent for path in base.glob("lib/python*/os.py") if not path.parent.is_symlink()
    ]
    site = prefix / library.relative_to(base) / "site-packages"
    write(prefix / "conda-meta/history", "")
    write(prefix / "bin" / library.name, f'#!/bin/sh\nexec {base}/bin/python "$@"\n').chmod(0o755)
    write(site / "sample.py", SAMPLE)
    names = ["sample", "argparse", "calendar", "difflib", "tarfile"]
    for name in names[1:]:
        shutil.copy(library / f"{name}.py", site)

    def packed(name):
        return pack(prefix, tmp_path / name, "--format=no-archive", "--ignore=python-unsupported")

    def bytecode_in(root):
        return {path.name: path.read_bytes() for path in root.rglob("*.pyc")}

    fresh = packed("fresh")
    run([base / "bin/python", "-c", f"import {', '.join(names)}"], env={"PYTHONPATH": str(site)})
    assert len(bytecode_in(prefix)) >= len(names)
    assert bytecode_in(packed("used")) == bytecode_in(fresh)
    pairs = [
        next(fresh.rglob(pattern)) for name in names for pattern in (f"{name}.py", f"{name}.*pyc")
    ]
    run([base / "bin/python", "-Bc", SAME_CODE, *pairs])


def test_what_was_compiled_is_cached_and_a_damaged_or_missing_cache_changes_nothing(tmp_path):
    venv = system_base().make_venv(tmp_path / "env")
    write(next(venv.glob("lib/*/site-packages")) / "mine.py", "VALUE = 'to be found'\n")

    def packed(cache):
        return packed_files(venv, env=os.environ | {"ENVPACK_CACHE_DIR": str(cache)})

    first = packed(tmp_path / "cache")
    [cached] = [
        Path(tmp_path / "cache", path)
        for path in files_containing(tmp_path / "cache", "to be found")
    ]
    written = cached.stat().st_mtime_ns
    assert packed(tmp_path / "cache") == first
    assert cached.stat().st_mtime_ns == written
    cached.write_bytes(cached.read_bytes().replace(b"found", b"wrong"))
    assert packed(tmp_path / "cache") == first
    assert packed("/dev/null/cache") == first


@pytest.mark.parametrize(("options", "flags"), [([], []), ([], ["-O"]), (["--no-compile"], [])])
def test_an_archive_unpacked_over_the_last_runs_the_new_code(tmp_path, options, flags):
    venv, root = system_base().make_venv(tmp_path / "env"), tmp_path / "root"
    root.mkdir()
    for value in ("old", "new"):
        write(next(venv.glob("lib/*/site-packages")) / "mine.py", f"print('{value}')\n")
        run(["tar", "-xf", pack(venv, tmp_path / f"{value}.tar", *options), "-C", root])
        assert (
            run([root / "bin/python", *flags, "-c", "import mine"], env={}).stdout == f"{value}\n"
        )


def test_the_advised_repair_mends_stale_bytecode(source, tmp_path):
    archive = tmp_path / "theirs.tar.gz"
    run(["tar", "-I", "gzip -1", "-cf", archive, "-C", source, "."])
    [finding] = [found for found in problems(archive) if found["code"] == "stale-bytecode"]
    assert finding["fix"].endswith(" --compile")
    assert problems(pack(archive, tmp_path / "fixed.tar.gz", "--compile")) == []
