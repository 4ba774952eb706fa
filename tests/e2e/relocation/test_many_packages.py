"""Packages with native code, data files or child programs behave as they did before packing."""

import functools
from collections.abc import Callable
from pathlib import Path

import pytest

from support.conda_envs import CONDA_PACK, cached_env
from support.envpack import REPOSITORY, pack
from support.package_checks import ENVIRONMENTS, checks, installed, run_activated, run_on_worker
from support.process import Completed, run
from support.worker import Worker, large_scratch

pytestmark = pytest.mark.wide

Packer = Callable[[Path, Path], object]

ALL_CHECKS = [check for environment in ENVIRONMENTS for check in checks(environment)]
README_ROW = "| Packages that behave as in the original |"


def conda_pack(prefix: Path, archive: Path) -> None:
    options = ["-q", "--compress-level", "0", "-p", prefix, "-o", archive]
    run([cached_env(CONDA_PACK) / "bin/conda-pack", *options])


def slim(prefix: Path, archive: Path) -> None:
    pack(prefix, archive, "--slim", "--compress-level", "1")


@functools.cache
def original(check: Path) -> Completed:
    prefix = installed(check.parent.name)
    result = run_activated(check, prefix)
    assert result.returncode == 0, f"{check.name} fails in the original:\n{result.stderr}"
    assert result.stdout.strip(), f"{check.name} prints nothing in the original"
    assert prefix.name not in result.stdout, f"{check.name} prints the environment's path"
    return result


@functools.cache
def results_on_worker(packer: Packer, environment: str) -> dict[Path, Completed]:
    """Runs all of an environment's checks at once, so that only one is ever unpacked."""
    with Worker() as worker:
        with large_scratch() as scratch:
            archive = scratch / f"{environment}.tar.gz"
            packer(installed(environment), archive)
            worker.localize(archive)
        return {check: run_on_worker(check, worker) for check in checks(environment)}


def packed(packer: Packer, check: Path) -> Completed:
    return results_on_worker(packer, check.parent.name)[check]


def behaviour(result: Completed) -> tuple[int, str]:
    return result.returncode, result.stdout


def score(packer: Packer) -> str:
    same = [behaviour(packed(packer, check)) == behaviour(original(check)) for check in ALL_CHECKS]
    return f"{sum(same)} of {len(same)}"


@pytest.mark.parametrize("check", ALL_CHECKS, ids=lambda check: f"{check.parent.name}-{check.stem}")
@pytest.mark.parametrize("packer", [pack, slim])
def test_a_package_behaves_as_in_the_original(packer, check):
    expected = original(check)

    actual = packed(packer, check)

    assert behaviour(actual) == behaviour(expected), actual.stderr


def test_the_readme_has_the_counts_for_envpack_and_conda_pack(capsys):
    ours, theirs = score(pack), score(conda_pack)
    with capsys.disabled():
        print(f"\nenvpack {ours}; conda-pack {theirs}")

    lines = (REPOSITORY / "README.md").read_text().splitlines()
    rows = [line for line in lines if line.startswith(README_ROW)]
    assert rows == [f"{README_ROW} {ours} | {theirs} |"]
