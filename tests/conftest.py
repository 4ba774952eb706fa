"""Fixtures for every Python test, and the rule that CI skips nothing."""

import os
from pathlib import Path

import pytest

from support.conda_envs import PANDAS, SMALL, cached_env
from support.envpack import pack
from support.worker import Worker


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"{reason}\nWith CI=true a skip is a failure."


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


@pytest.fixture
def worker():
    with Worker() as node:
        yield node
