"""Another program reads each format back, and the Python in it works where it lands."""

import json

import pytest

from support.conda_envs import cached_env
from support.envpack import pack, run_envpack
from support.probing import BASIC, MULTIPROCESSING, assert_works, compiled_on_import
from support.process import require_program, run
from support.pythons import RECIPES
from support.trees import files_containing

# Nothing here reads these, and bzip2 and xz are slow at any level.
UNUSED = (
    "*.a",
    "lib/libpython*",
    "share/man/*",
    "include/openssl/*",
    "lib/*/ensurepip/*",
    "lib/*/idlelib/*",
)
TRIM = [f"--exclude={pattern}" for pattern in UNUSED]

# Suffix: the level, the reader and its Debian package, and a script that unpacks $1 into $2.
INTO_TAR = '-dc "$1" | tar -xf - -C "$2"'
READERS = {
    "zip": (1, "unzip", "unzip", '-q "$1" -d "$2"'),
    "tar": (0, "tar", "tar", '-xf "$1" -C "$2"'),
    "tar.zst": (1, "zstd", "zstd", INTO_TAR),
    "tar.bz2": (1, "bzip2", "bzip2", INTO_TAR),
    "tar.xz": (0, "xz", "xz-utils", f"-T0 {INTO_TAR}"),
    "squashfs": (0, "unsquashfs", "squashfs-tools", '-q -n -f -d "$2" "$1"'),
}


@pytest.fixture(scope="module")
def source():
    """The smallest environment that has every basic probe's subject."""
    return cached_env(RECIPES["3.9"])


def assert_relocated(worker, root, source, env=None):
    worker.link(root)
    assert_works(worker, [*BASIC, *MULTIPROCESSING], env=env)
    assert compiled_on_import(worker, "json, ssl, pip") == []
    assert files_containing(root, source) == set()


@pytest.mark.parametrize("suffix", READERS)
def test_its_usual_reader_unpacks_a_working_python(source, worker, suffix):
    level, program, package, arguments = READERS[suffix]
    reader = require_program(program, package)
    entry = worker.new_cache_entry()
    archive = pack(source, entry / f"env.{suffix}", f"--compress-level={level}", *TRIM)

    (entry / "root").mkdir(0o755)
    command = ["bash", "-o", "pipefail", "-c", f'"$0" {arguments}', reader, archive, "root"]
    assert run(command, cwd=entry, umask=0o022).stderr == ""

    assert_relocated(worker, entry / "root", source)


def test_no_archive_writes_a_directory_that_can_be_moved(source, worker):
    written = pack(source, worker.new_cache_entry() / "env", "--format=no-archive", *TRIM)

    assert_relocated(worker, written.rename(worker.new_cache_entry() / "moved"), source)


def test_with_an_arcroot_the_printed_interpreter_runs(source, worker):
    archive = worker.new_cache_entry() / "mlpy_env.zip"
    python = "./mlpy_env.zip/mlpy_env/bin/python"
    options = ("--arcroot=mlpy_env", "--target=yarn", "--compress-level=0", *TRIM)

    result = run_envpack("pack", "-p", source, "-o", archive, *options)

    assert python in result.stdout + result.stderr
    root = worker.new_cache_entry()
    run([require_program("bsdtar", "libarchive-tools"), "-xf", archive, "-C", root], umask=0o022)
    worker.link(root, archive.name)
    assert_works(worker, python=python)


def test_a_parcel_works_under_its_parcel_root(source, worker):
    parcels = worker.new_cache_entry()
    options = (f"--parcel-root={parcels}", "--parcel-name=demo", "--parcel-version=1.2", *TRIM)
    parcel = pack(source, worker.new_cache_entry() / "demo-1.2-el7.parcel", *options)

    run(["tar", "-xzf", parcel, "-C", parcels], umask=0o022)

    [root] = parcels.iterdir()
    description = json.loads((root / "meta/parcel.json").read_text())
    assert root.name == f"{description['name']}-{description['version']}" == "demo-1.2"
    # With a known destination there is no hook to put the programs on PATH.
    assert_relocated(worker, root, source, env={"PATH": f"{root}/bin:/usr/bin:/bin"})
    # Cloudera Manager sources this script with these two variables.
    script = root / "meta" / description["scripts"]["defines"]
    variables = {"PARCELS_ROOT": str(parcels), "PARCEL_DIRNAME": root.name}
    start = '. "$0"; "$CDH_PYTHON" -c "import sys; print(sys.prefix)"'
    assert worker.run("/bin/bash", "-c", start, script, env=variables).stdout == f"{root}\n"
