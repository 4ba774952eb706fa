"""The worker isolates. If it did not, every test that uses it would pass falsely."""

import os

import pytest

from support.process import run


@pytest.fixture
def localized(worker, tmp_path):
    (tmp_path / "data").write_text("packed")
    run(["tar", "-czf", tmp_path / "a.tar.gz", "-C", tmp_path, "data"])
    return worker.localize(tmp_path / "a.tar.gz")


def test_commands_have_no_variables_and_are_not_root(worker):
    assert worker.run("env").stdout == ""
    assert int(worker.run("id", "-u").stdout) == (os.geteuid() or 65534)


def test_the_alias_is_a_link_to_a_read_only_tree(worker, localized):
    localized.chmod(0o777)

    assert worker.run("readlink", "environment").stdout == f"{localized}\n"
    assert worker.run("stat", "-c", "%a", "environment/data").stdout == "555\n"
    assert "Read-only file system" in worker.run("touch", "environment/new", check=False).stderr


def test_a_hidden_directory_is_empty_for_the_worker_only(worker, localized):
    assert worker.run("ls", localized).stdout == "data\n"

    worker.hidden.append(localized)

    assert worker.run("ls", localized).stdout == ""
    assert (localized / "data").exists()


def test_a_hidden_file_cannot_be_read(worker, localized):
    assert worker.run("cat", "environment/data").stdout == "packed"

    worker.hidden.append(localized / "data")

    assert "Permission denied" in worker.run("cat", "environment/data", check=False).stderr
