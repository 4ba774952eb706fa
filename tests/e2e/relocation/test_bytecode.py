"""--compile fills in the bytecode that a read-only worker could never save."""

import shutil

import pytest

from support.conda_envs import SMALL, private_env
from support.envpack import pack
from support.probing import assert_works, compiled_on_import
from support.process import run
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
        worker.localize(pack(source, source.with_name("compiled.tar.gz"), "--compile"))
        yield worker


def test_without_it_the_worker_compiles_and_never_runs_stale_code(source, before, worker, tmp_path):
    worker.hidden.append(source)
    worker.localize(pack(source, tmp_path / "plain.tar.gz"))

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
