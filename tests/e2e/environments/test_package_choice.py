"""Choosing packages by what they need, across conda and pip."""

import json
from pathlib import Path

import pytest

from support.envpack import pack, pack_report, problems, run_envpack
from support.tiny_env import SITE, install, install_editable, tiny_env, write


def conda_package(prefix: Path, name: str, *depends: str, files: dict | None = None) -> None:
    files = files or {f"share/{name}": name}
    record = {"name": name, "version": "1", "depends": depends, "files": list(files)}
    write(prefix / f"conda-meta/{name}-1-0.json", json.dumps(record))
    for path, content in files.items():
        write(prefix / path, content)


@pytest.fixture
def prefix(tmp_path) -> Path:
    prefix = tiny_env(tmp_path / "env")
    conda_package(prefix, "python", "zlib >=1", "pip")
    conda_package(
        prefix, "pytorch", "python", "mkl", files={f"{SITE}/torch-1.dist-info/METADATA": ""}
    )
    for name in ("zlib", "pip", "mkl"):
        conda_package(prefix, name)
    conda_package(
        prefix, "jupyterlab", "python", "tornado", "zlib", files={"share/j": "x" * 900_000}
    )
    conda_package(prefix, "tornado", "jupyterlab")
    install(prefix, "web", {"web.py": ""}, requires="socks; extra == 'proxy'")
    install(prefix, "socks", {"socks.py": ""})
    install(prefix, "pytest_web", {"pytest_web.py": ""}, requires="web[proxy]")
    install(prefix, "myapp", {"myapp.py": ""}, requires="Torch>=1\nRequires-Dist: web")
    return prefix


def names_in(report: dict) -> set[str]:
    return {package["name"] for package in report["packages"]}


PYTHON = {"python", "zlib"}
MYAPP = {"myapp", "pytorch", "mkl", "web"}


@pytest.mark.parametrize(
    ("only", "expected"),
    [
        ("MyApp", MYAPP),
        ("torch", {"pytorch", "mkl"}),
        ("web[proxy], mkl", {"web", "socks", "mkl"}),
        ("pytest-web", {"pytest_web", "web", "socks"}),
        ("tornado", {"tornado", "jupyterlab"}),
    ],
)
def test_only_keeps_python_and_all_that_is_needed(only, expected, prefix, tmp_path):
    report = pack_report(prefix, tmp_path / "env.tar.gz", "--only-package", only)
    assert names_in(report) == PYTHON | expected
    assert problems(report["output"]) == []
    run_envpack("unpack", report["output"], tmp_path / "root")
    assert (tmp_path / "root/share/mkl").exists() == ("mkl" in expected)


def test_prune_drops_what_only_the_excluded_needed(prefix, tmp_path):
    options = ["--exclude-package", "PyTest*,jupyter?ab"]
    plain = pack_report(prefix, tmp_path / "plain.tar.gz", *options)
    pruned = pack_report(prefix, tmp_path / "pruned.tar.gz", *options, "--prune")
    assert names_in(pruned) == PYTHON | MYAPP | {"a", "b", "pip"}
    assert names_in(plain) - names_in(pruned) == {"socks", "tornado"}
    notes = {finding["code"]: finding["detail"] for finding in pruned["findings"]}
    assert notes["packages-dropped"] == "socks, tornado"


def test_the_summary_gives_the_option_that_drops_development_tools(prefix, tmp_path):
    def advice(*options) -> list[str]:
        findings = pack_report(prefix, tmp_path / "env.tar.gz", "-f", *options)["findings"]
        return [each["detail"] for each in findings if each["code"] == "development-tools"]

    [detail] = advice()
    assert detail.endswith(": --exclude-package jupyterlab,pytest_web --prune")
    assert advice(*detail.split(": ")[1].split()) == []
    assert problems(tmp_path / "env.tar.gz") == []


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("mkl", ["myapp -> pytorch -> mkl"]),
        ("WEB", ["myapp -> web", "pytest_web -> web"]),
        ("torch", ["myapp -> pytorch"]),
        ("tornado", ["jupyterlab -> tornado"]),
        ("myapp", ["No other package needs myapp"]),
    ],
)
def test_why_shows_what_pulls_a_package_in(name, lines, prefix, tmp_path):
    for source in (prefix, pack(prefix, tmp_path / "env.tar.gz")):
        assert run_envpack("inspect", source, "--why", name).stdout.splitlines() == lines


def test_a_name_that_is_not_installed_is_an_error(prefix):
    for words in (
        ["pack", "--dry-run", "-p", prefix, "--only-package"],
        ["inspect", prefix, "--why"],
    ):
        result = run_envpack(*words, "pytorhc", check=False)
        assert (result.returncode != 0, "did you mean pytorch?" in result.stderr) == (True, True)


def test_a_project_has_only_the_editable_packages_that_are_needed(prefix, tmp_path):
    for name in ("wanted", "unwanted"):
        write(tmp_path / name / f"src/{name}.py", "")
        install_editable(prefix, tmp_path / name)
    install(prefix, "top", {"top.py": ""}, requires="wanted")
    options = ["--only-package", "top", "--project-output", tmp_path / "project.tar.gz"]
    pack(prefix, tmp_path / "base.tar.gz", *options)
    run_envpack("unpack", tmp_path / "project.tar.gz", tmp_path / "root")
    assert [path.name for path in (tmp_path / "root" / SITE).glob("*.py")] == ["wanted.py"]


def test_only_what_pandas_needs_runs_on_a_worker(pandas_env, worker, tmp_path):
    report = pack_report(pandas_env, tmp_path / "env.tar.gz", "--only-package", "pandas", "--slim")
    assert not names_in(report) & {"pyarrow", "libarrow", "pip"}
    worker.localize(Path(report["output"]))
    assert worker.python("import pandas; print(pandas.Series([1, 2]).sum())") == "3"
