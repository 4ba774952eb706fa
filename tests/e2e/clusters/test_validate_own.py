"""envpack's own archives draw no error, and no warning that a user could do nothing about."""

import pytest

from support.base_pythons import system_base
from support.envpack import pack, problems


@pytest.mark.parametrize("archive", ["pandas_archive", "rich_archive"])
def test_a_conda_environments_archive_is_clean(request, archive):
    assert problems(request.getfixturevalue(archive)) == []


def test_a_python_newer_than_an_old_spark_is_clean_once_the_release_is_named(small_archive):
    assert {finding["code"] for finding in problems(small_archive)} <= {"python-untested"}
    assert problems(small_archive, "--spark", "4.1") == []


def test_a_venvs_archive_is_clean(tmp_path):
    archive = pack(system_base().make_venv(tmp_path / "venv"), tmp_path / "venv.tar.gz")

    assert problems(archive, "--spark", "4.1") == []
