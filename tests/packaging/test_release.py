"""What scripts/release.sh made works away from the checkout and from this machine's libraries."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import pytest

from support.base_pythons import conda_base
from support.conda_envs import OLD_GLIBC, cache_dir, cached_env, conda_program
from support.demo_wheel import pip_install
from support.envpack import REPOSITORY
from support.process import Arg, Completed, run
from support.sandbox import run_sandboxed
from support.self_contained import SYSTEM_LIBRARIES, assert_demo_runs, host_files
from support.tiny_env import tiny_env
from support.worker import Worker

RELEASE = Path(os.environ.get("ENVPACK_RELEASE") or REPOSITORY / "build/release")
HOST_LIBRARIES = (
    *("archive", "boost_*", "bz2", "crypto", "deflate", "fmt", "gcc_s", "isal", "lz4", "lzma"),
    *("simdjson", "stdc++", "xml2", "xxhash", "z", "zstd"),
)


def released_tarball() -> Path:
    return RELEASE / (RELEASE / "SHA256SUMS").read_text().split()[1]


def host_libraries() -> list[Path]:
    return [path for name in HOST_LIBRARIES for path in SYSTEM_LIBRARIES.glob(f"lib{name}.so*")]


def run_without(hidden: Iterable[Arg], *command: Arg, check: bool = True) -> Completed:
    """Runs `command` with the checkout and its build trees gone too."""
    hidden = [REPOSITORY, *hidden]
    return run_sandboxed(
        command, cwd=Path("/"), env={"PATH": os.defpath}, hidden=hidden, check=check
    )


def assert_runs_in_worker(archive: Path) -> None:
    with Worker([REPOSITORY]) as worker:
        root = worker.localize(archive)
        assert worker.python("import os, ssl, sys; print(os.path.realpath(sys.prefix))") == str(
            root
        )
        assert worker.run("./environment/bin/pip", "--version").stdout.startswith("pip ")


def assert_demo_runs_in_worker(archive: Path, venv: Path, wheel: Path) -> None:
    with Worker([venv, wheel.parent, *host_files()]) as worker:
        assert_demo_runs(worker, worker.localize(archive))


@pytest.fixture(scope="module")
def demo_venv(demo_wheel, tmp_path_factory) -> Path:
    """Packing it takes patchelf."""
    venv = conda_base().make_venv(tmp_path_factory.mktemp("demo") / "venv")
    pip_install(conda_base(), venv / "bin/python", demo_wheel)
    return venv


@pytest.fixture(scope="module")
def tarball(tmp_path_factory) -> Path:
    directory = tmp_path_factory.mktemp("tarball") / "any where"
    directory.mkdir()
    run(["tar", "-xf", released_tarball(), "--strip-components=1", "-C", directory])
    return directory


@pytest.fixture(scope="module")
def conda_package(tmp_path_factory) -> Path:
    channel = RELEASE / "channel"
    prefix = tmp_path_factory.mktemp("conda") / "env"
    command = [conda_program(), "create", "--yes", "--quiet", "--prefix", prefix, "envpack"]
    command += ["--override-channels", "--channel", channel.as_uri(), "--channel", "conda-forge"]
    # A shared cache could hold an earlier package of the same name.
    settings = {"CONDA_PKGS_DIRS": str(prefix.with_name("pkgs")), "CONDA_REGISTER_ENVS": "false"}
    run(command, env=os.environ | settings)
    return prefix


@pytest.fixture(params=["tarball", "conda_package"])
def installed(request) -> Path:
    return request.getfixturevalue(request.param)


def test_the_checksums_match():
    checked = run(["sha256sum", "--check", "SHA256SUMS"], cwd=RELEASE).stdout
    assert checked.count(": OK") == 2


def test_it_packs_without_the_libraries_of_the_host(installed, small_env, tmp_path):
    archive = tmp_path / "env.tar.gz"
    run_without(host_libraries(), installed / "bin/envpack", "pack", "-p", small_env, "-o", archive)
    assert_runs_in_worker(archive)


@pytest.mark.parametrize("machine", [62, 183, 21], ids=["x86_64", "aarch64", "ppc64le"])
def test_it_has_a_runtime_with_no_search_path_for_each_cpu(installed, machine, tmp_path):
    prefix = tiny_env(tmp_path / "env")
    with (prefix / "bin/python3.11").open("r+b") as program:
        program.seek(18)  # e_machine
        program.write(bytes([machine]))
    options = ("--format=no-archive", "-p", prefix, "-o", tmp_path / "out")
    run([installed / "bin/envpack", "pack", *options])
    library = tmp_path / "out/lib/libenvpack.so"
    assert library.read_bytes()[18] == machine
    assert "PATH" not in run(["readelf", "--dynamic", library]).stdout


def test_its_patchelf_needs_no_library_of_the_host(installed):
    printed = run_without(host_libraries(), installed / "bin/patchelf", "--version").stdout
    assert printed.startswith("patchelf ")


def test_hiding_those_libraries_stops_a_program_that_needs_them(tarball, tmp_path):
    stray = shutil.copy(tarball / "bin/patchelf", tmp_path)
    run_without([], stray, "--version")
    failed = run_without(host_libraries(), stray, "--version", check=False)
    assert "error while loading shared libraries" in failed.stderr


def test_it_finds_its_own_patchelf(installed, demo_venv, demo_wheel, tmp_path):
    archive = tmp_path / "venv.tar.gz"
    command = (installed / "bin/envpack", "pack", "-p", demo_venv, "-o", archive)
    on_host = [path for path in [shutil.which("patchelf", path=os.defpath)] if path]
    failed = run_without([*on_host, installed / "bin/patchelf"], *command, check=False)
    assert "takes patchelf" in failed.stderr
    run_without(on_host, *command)
    assert_demo_runs_in_worker(archive, demo_venv, demo_wheel)


def test_it_has_a_man_page_and_completions(installed):
    for form, path in {
        "man": "man/man1/envpack.1",
        "bash": "bash-completion/completions/envpack",
        "zsh": "zsh/site-functions/_envpack",
        "fish": "fish/vendor_completions.d/envpack.fish",
    }.items():
        printed = run([installed / "bin/envpack", "manual", form]).stdout
        assert (installed / "share" / path).read_text() == printed


def test_the_tarball_meets_the_elf_rules_for_glibc_2_17(tarball):
    def problems(glibc: str) -> list[dict]:
        # Neither is a rule about loading. conda's placeholder is in envpack, which searches for
        # it, and in the paths of configuration files that libcrypto and libxml2 do without.
        ignored = ("--ignore", "no-interpreter", "--ignore", "conda-placeholder")
        options = ("--json", "--glibc", glibc, *ignored)
        report = run([tarball / "bin/envpack", "validate", tarball, *options], check=False).stdout
        return [found for found in json.loads(report)["findings"] if found["severity"] != "note"]

    assert problems("2.17") == []
    assert problems("2.5") != []


def test_the_tarball_packs_on_glibc_2_17_itself(tarball, demo_venv, demo_wheel, tmp_path):
    glibc = next(cached_env(OLD_GLIBC).glob("*/sysroot/lib64"))
    copy = shutil.copytree(tarball, tmp_path / "copy")
    for name in ("c.so.6", "m.so.6", "dl.so.2", "pthread.so.0", "rt.so.1"):
        shutil.copy(glibc / f"lib{name}", copy / "lib")
    # Run as `ld.so PROGRAM`, this loader would run a PIE's constructors twice.
    for program in (copy / "bin").iterdir():
        run([tarball / "bin/patchelf", "--set-interpreter", glibc / "ld-2.17.so", program])
        loaded = run([program], env={"LD_TRACE_LOADED_OBJECTS": "1"}).stdout
        assert all(f"{copy}/" in line for line in loaded.splitlines() if "=> /" in line), loaded
    archive = tmp_path / "venv.tar.gz"
    run([copy / "bin/envpack", "pack", "-p", demo_venv, "-o", archive])
    assert_demo_runs_in_worker(archive, demo_venv, demo_wheel)


def test_the_tarball_works_through_a_link_for_another_user(tarball):
    with Worker([REPOSITORY, *host_libraries()]) as worker:
        root = worker.localize(released_tarball(), "unpacked")
        worker.link(next(root.glob("*/bin/envpack")), "envpack")
        printed = worker.run("./envpack", "--version").stdout
    assert printed == run([tarball / "bin/envpack", "--version"]).stdout


def test_the_tarball_holds_no_path_of_this_machine(tarball):
    paths = ("-e", f"{REPOSITORY}/", "-e", f"{cache_dir()}/", "-e", "/release-work/")
    assert run(["grep", "-rlF", *paths, tarball], check=False).stdout == ""


def test_the_tarball_has_the_licence_of_what_it_ships(tarball):
    assert (tarball / "share/doc/envpack/LICENSE").read_text().startswith("MIT License")
    for package in ("patchelf", "libarchive", "libboost", "isa-l", "libstdcxx", "cli11"):
        texts = [
            path for path in (tarball / "share/licenses" / package).iterdir() if path.is_file()
        ]
        assert texts, package
