"""Fixtures for every Python test, and the rule that CI skips nothing."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.base_pythons import Base, build_shared_base, system_base
from support.conda_envs import PANDAS, SMALL, cached_env
from support.demo_wheel import build_demo_wheel
from support.envpack import pack, pack_report
from support.rich_env import create_rich_env, https_server
from support.worker import Worker


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"{reason}\nWith CI=true a skip is a failure."


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory) -> None:
    """The user's cache, and any that an earlier run has filled, stay out of the tests."""
    os.environ["ENVPACK_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def small_env() -> Path:
    return cached_env(SMALL)


@pytest.fixture(scope="session")
def small_archive(small_env, tmp_path_factory) -> Path:
    return pack(small_env, tmp_path_factory.mktemp("small") / "small.tar.gz")


@pytest.fixture(scope="session")
def pandas_env() -> Path:
    return cached_env(PANDAS)


@pytest.fixture(scope="session")
def pandas_archive(pandas_env, tmp_path_factory) -> Path:
    return pack(pandas_env, tmp_path_factory.mktemp("pandas") / "pandas.tar.gz")


@pytest.fixture(scope="session")
def server_keys(tmp_path_factory) -> Path:
    return tmp_path_factory.mktemp("keys")


@pytest.fixture(scope="session")
def rich_env(server_keys, tmp_path_factory) -> Iterator[Path]:
    """Shared: do not modify it. It is outside the cache, so name it in a Worker's `hidden`."""
    prefix = create_rich_env(tmp_path_factory.mktemp("rich") / "env", server_keys)
    yield prefix
    shutil.rmtree(prefix)


@pytest.fixture(scope="session")
def rich_report(rich_env) -> dict:
    return pack_report(rich_env, rich_env.with_name("rich.tar.gz"))


@pytest.fixture(scope="session")
def rich_archive(rich_report) -> Path:
    return Path(rich_report["output"])


@pytest.fixture(scope="session")
def https_url(rich_env, server_keys) -> Iterator[str]:
    """A loopback server whose authority is in the bundle of rich_env, and nowhere else."""
    with https_server(server_keys) as url:
        yield url


@pytest.fixture(scope="session")
def demo_wheel(tmp_path_factory) -> Path:
    """A library that it needs lies beside it, so name its directory in a Worker's `hidden`."""
    return build_demo_wheel(tmp_path_factory.mktemp("demo"), system_base())


@pytest.fixture(scope="session")
def shared_base(tmp_path_factory) -> Base:
    """Shared: do not modify it."""
    return build_shared_base(tmp_path_factory.mktemp("shared") / "python")


@pytest.fixture
def worker():
    with Worker() as node:
        yield node
