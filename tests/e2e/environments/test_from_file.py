"""`--from`: each kind of file, with its real installer."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.conda_envs import Recipe, cached_env
from support.demo_wheel import write_wheel
from support.envpack import envpack_binary, run_envpack
from support.lock_files import FILES, installers, project_with
from support.probing import compiled_on_import
from support.process import require_program, run
from support.projects import edit, pixi_project
from support.tiny_env import contents, write
from support.worker import Worker, large_scratch

INSTALLERS = Recipe("installers", ("python=3.12", "conda", "mamba"))


@pytest.fixture
def home() -> Iterator[Path]:
    with large_scratch() as path:
        yield path


def envpack_in(file: Path, *args, variables: dict | None = None, check: bool = True):
    variables = variables or installers(file.parents[1])
    return run_envpack(*args, cwd=file.parent, env=variables, check=check)


def pack_from(file: Path, *args, output: str = "env.tar.gz", **options) -> dict:
    words = ["pack", "--json", "-f", "--from", file.name, "-o", file.parents[1] / output, *args]
    return json.loads(envpack_in(file, *words, **options).stdout)


def options_for(name: str) -> list[str]:
    return ["--environment", "prod"] if name == "pixi.lock" else []


def names_in(report: dict) -> set[str]:
    return {package["name"] for package in report["packages"]}


def leftovers(home: Path) -> list[Path]:
    return list(home.glob("cache/unpacked/.*"))


@pytest.mark.parametrize("name", FILES)
def test_the_archive_runs_on_a_worker_and_the_project_is_untouched(name, home):
    file = project_with(name, home)
    before = contents(file.parent)
    report = pack_from(file, *options_for(name))
    assert [finding for finding in report["findings"] if finding["severity"] != "note"] == []
    assert (contents(file.parent), leftovers(home)) == (before, [])
    assert "devtool" not in names_in(report)
    with Worker(hidden=[home]) as worker:
        worker.localize(Path(report["output"]))
        modules = {"explicit.txt": "ssl", "pylock.toml": "app, tool", "uv.lock": "app, tool"}
        assert compiled_on_import(worker, modules.get(name, "ssl, tool")) == []
        if name != "explicit.txt":
            assert worker.run("./environment/bin/tool").stdout == "tool\n"
        if name in ("environment.yml", "pixi.lock"):
            assert worker.python("import os; print(os.environ['STAGE'])") == "prod"

    # As on another machine, where it was checked out with other line ends.
    other = home / "somewhere/else"
    for folder in ("project", "wheels"):
        shutil.copytree(home / folder, other / folder)
    if name != "environment.yml":
        mark = b"" if name == "pixi.lock" else b"\xef\xbb\xbf"
        text = mark + b"# A comment.\r\n" + file.read_bytes().replace(b"\n", b"\r\n")
        again = pack_from(
            write(other / "project" / name, text),
            *options_for(name),
            variables=installers(other) | {"UV_FIND_LINKS": str(home / "wheels")},
        )
        assert (again["sha256"], again["unchanged"]) == (report["sha256"], False)


@pytest.mark.wide
@pytest.mark.parametrize(
    ("name", "program"),
    [
        ("environment.yml", "conda"),
        ("explicit.txt", "conda"),
        ("conda-lock.yml", "mamba"),
        ("requirements.txt", "pip"),
    ],
)
def test_the_other_installers(name, program, home):
    file = project_with(name, home)
    variables = installers(home, program)
    if program != "pip":
        (home / f"bin-{program}" / program).unlink(missing_ok=True)
        (home / f"bin-{program}" / program).symlink_to(cached_env(INSTALLERS) / "bin" / program)
    report = pack_from(file, variables=variables)
    with Worker(hidden=[home]) as worker:
        worker.localize(Path(report["output"]))
        assert worker.python("import ssl" if name == "explicit.txt" else "import tool") == ""


@pytest.mark.parametrize("name", ["uv.lock", "conda-lock.yml"])
def test_a_development_group_comes_when_asked_for(name, home):
    assert "devtool" in names_in(pack_from(project_with(name, home), "--group", "dev"))


@pytest.mark.wide
@pytest.mark.parametrize("name", ["environment.yml", "pixi.lock", "uv.lock"])
def test_an_archive_for_aarch64_has_its_bytecode_and_activation(name, home):
    report = pack_from(project_with(name, home), "--arch", "aarch64", *options_for(name))
    assert report["platform"] == "linux-aarch64"
    for finding in report["findings"]:
        assert (finding["severity"], "bytecode" in finding["code"]) == ("note", False)
    qemu = [
        require_program("qemu-aarch64-static", "qemu-user-static"),
        "-L",
        "/usr/aarch64-linux-gnu",
    ]
    code = "import os, ssl, tool; found = ssl.create_default_context().cert_store_stats()\n"
    code += "print(found['x509_ca'] > 50, os.environ.get('STAGE'))"
    with Worker(hidden=[home]) as worker:
        root = worker.localize(Path(report["output"]))
        result = worker.run(*qemu, "./environment/bin/python", "-v", "-c", code)
        assert str(home) not in (root / "bin/tool").read_text()
    assert result.stdout == f"True {None if name == 'uv.lock' else 'prod'}\n"
    compiled = [
        line for line in result.stderr.splitlines() if line.startswith("# code object from /")
    ]
    assert compiled == []


@pytest.mark.wide
def test_the_driver_for_another_cpu_runs_here(home):
    file = project_with("uv.lock", home)
    submit = [
        "submit",
        "--print",
        "--from",
        file,
        "--arch",
        "aarch64",
        "--",
        "--master",
        "yarn",
        "a.py",
    ]
    words = shlex.split(envpack_in(file, *submit).stdout)
    [driver] = [word.split("=")[1] for word in words if word.startswith("spark.pyspark.driver")]
    assert run([driver, "-c", "import app; app.main()"]).stdout == "first\n"
    base = words[words.index("--archives") + 1].split("#")[0]
    assert json.loads(run_envpack("inspect", "--json", base).stdout)["platform"] == "linux-aarch64"


@pytest.mark.wide
@pytest.mark.parametrize("name", ["environment.yml", "requirements.txt"])
def test_an_old_glibc_steers_the_install(name, home):
    file = project_with(name, home)
    for tag in ("manylinux_2_17_x86_64", "manylinux_2_28_x86_64"):
        wheel = write_wheel(home, "tool", "1.0", {"tool.py": tag.encode()})
        wheel.rename(home / f"wheels/tool-1.0-py3-none-{tag}.whl")
    variables = installers(home) | {"UV_PYTHON": "/usr/bin/python3"}
    report = pack_from(file, "--glibc", "2.17", variables=variables)
    assert report["requires"]["glibc"] == "2.17"
    run_envpack("unpack", report["output"], home / "root")
    assert (
        next(home.glob("root/lib/python3.1?/site-packages/tool.py")).read_text()
        == "manylinux_2_17_x86_64"
    )


def test_inputs_name_the_archive_and_spare_the_install(home):
    file = project_with("uv.lock", home)
    upload = ["--upload", home / "store", "--project-output", home / "project-{inputs}.tar.gz"]

    def packed(*options, **more) -> dict:
        return pack_from(file, *upload, *options, output="env-{inputs}.tar.gz", **more)

    first = packed()
    key = envpack_in(file, "pack", "--print-inputs", "--from", file, *upload).stdout.strip()
    assert first["uri"] == (home / f"store/env-{key}.tar.gz").as_uri()
    write(file.with_name("dist") / "report.json", json.dumps(first))
    for lost in (Path(first["output"]), home / "cache"):
        run(["rm", "-rf", lost, first["output"]])
        again = packed(variables=installers(home, "none"))
        assert again["unchanged"]
        for field in ("output", "uri", "sha256", "project"):
            assert again[field] == first[field]
        assert names_in(again) == names_in(first)
        assert Path(again["output"]).stat().st_size == first["size"]

    edit(file.parent, "second")
    edited = packed()
    assert (edited["output"] != first["output"], edited["sha256"]) == (True, first["sha256"])
    assert edited["project"]["sha256"] != first["project"]["sha256"]
    assert packed("--exclude", "*/tool.py")["output"] != edited["output"]


def test_inputs_follow_pixis_activation_scripts(tmp_path):
    lock = write(tmp_path / "pixi.lock", "environments: {default: {packages: {linux-64: []}}}")
    write(tmp_path / "pixi.toml", "[target.unix.activation]\nscripts = ['setup.sh']")

    def inputs(script: str) -> str:
        write(tmp_path / "setup.sh", script)
        return run_envpack("pack", "--print-inputs", "--from", lock).stdout

    assert inputs("export A=1") == inputs("# Why.\r\nexport A=1  \r\n") != inputs("export A=2")


def test_pixi_installs_the_project_and_leaves_the_users_environment(home):
    pixi_project(home / "project")
    before = contents(home / "project")
    report = pack_from(home / "project/pixi.lock", "--project-output", home / "project.tar.gz")
    assert contents(home / "project") == before
    with Worker(hidden=[home]) as worker:
        worker.localize(Path(report["output"]))
        worker.localize(home / "project.tar.gz", "environment-project")
        assert worker.run("./environment/bin/app").stdout == "first\n"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("tool>=1", "tool"),
        ("tool==1.*", "tool"),
        ("devtool==1.0\ntool", "tool"),
        ("needy==1.0", "tool"),
    ],
)
def test_inputs_are_refused_unless_all_is_pinned(text, name, home):
    file = project_with("requirements.txt", home)
    write_wheel(home / "wheels", "needy", "1.0", {"needy.py": b""}, requires="tool")
    write(file.parent / "more/base.txt", text)
    result = envpack_in(file, "pack", "--from", file, "-o", "{inputs}.tar.gz", check=False)
    assert result.returncode != 0
    assert f"does not pin the version of {name}" in result.stderr
    assert list(file.parent.glob("*.tar.gz")) == []


@pytest.mark.parametrize(
    ("name", "program"),
    [
        ("environment.yml", "micromamba"),
        ("pixi.lock", "pixi"),
        ("pylock.toml", "uv"),
        ("uv.lock", "uv"),
    ],
)
def test_a_missing_installer_is_named(name, program, home):
    file = project_with(name, home)
    result = envpack_in(
        file, "pack", "--from", file, variables=installers(home, "none"), check=False
    )
    assert (result.returncode, f"get {program} from conda-forge" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "changed", "old", "new", "reason"),
    [
        ("uv.lock", "pyproject.toml", '["tool"]', '["tool", "devtool"]', "needs to be updated"),
        ("pixi.lock", "pixi.toml", "3.12.*", "3.11.*", "not up-to-date"),
        ("environment.yml", "environment.yml", "python=3.12", "python=1.9", "python =1.9"),
        ("requirements.txt", "more/base.txt", "==1.0", "==7", "tool==7"),
    ],
)
def test_a_stale_or_unsolvable_file_gives_the_installers_reason(
    name, changed, old, new, reason, home
):
    file = project_with(name, home)
    write(file.parent / changed, (file.parent / changed).read_text().replace(old, new))
    before = contents(file.parent)
    result = envpack_in(file, "pack", "-q", "--from", file, check=False)
    assert (result.returncode, contents(file.parent), leftovers(home)) == (1, before, [])
    assert reason in result.stderr


def test_an_interrupt_leaves_nothing(home):
    file = project_with("uv.lock", home)
    slow = (
        f"#!/bin/sh\nmkdir -p build src/app.egg-info $TMPDIR/half\ntouch {home}/started\nsleep 60\n"
    )
    variables = installers(home, "slow")
    write(home / "bin-slow/uv", slow).chmod(0o755)
    before = contents(file.parent)
    with subprocess.Popen(
        [envpack_binary(), "pack", "-q", "--from", file],
        cwd=file.parent,
        env=variables,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (home / "started").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, contents(file.parent), leftovers(home)) == (
        -signal.SIGINT,
        before,
        [],
    )


def test_no_credential_is_shown_or_packed(home):
    file = project_with("requirements.txt", home)
    url = "https://me:hunter2@index.invalid/t/tk-0123456789abcdef/simple"
    variables = installers(home, "loud")
    real = shutil.which("uv", path=installers(home)["PATH"])
    loud = f'#!/bin/sh\nprintf "using {url[:14]}"; sleep 0.1; echo "{url[14:]}"\nexec {real} "$@"\n'
    write(home / "bin-loud/uv", loud).chmod(0o755)
    for version, status in (("1.0", 0), ("7", 1)):
        write(file.parent / "more/base.txt", f"--extra-index-url {url}\ntool=={version}")
        words = ["pack", "-f", "--from", file, "-o", home / "env.tar", "--sbom", home / "sbom.json"]
        result = envpack_in(file, *words, variables=variables, check=False)
        assert (result.returncode, "using https://index.invalid" in result.stderr) == (status, True)
        said = (result.stdout + result.stderr).encode()
        for content in (said, (home / "env.tar").read_bytes(), (home / "sbom.json").read_bytes()):
            assert b"hunter2" not in content
            assert b"tk-0123" not in content


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("poetry.lock", "", "no kind that envpack knows"),
        ("environment.yml", "dependencies: [a", "line "),
        ("environment.yml", "name: a", "no list named dependencies"),
        ("requirements.txt", "-r requirements.txt", "circle"),
        ("requirements.txt", "-r absent.txt", "absent.txt"),
        ("requirements.txt", "a==1".encode("utf-16"), "UTF-16"),
        ("pixi.lock", "environments: {other: {}}", "no environment named default"),
        ("pixi.lock", "environments: {default: {packages: {}}}", "no packages for linux-"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained(name, text, cause, tmp_path):
    file = write(tmp_path / name, text)
    result = run_envpack("pack", "--from", file, check=False, env={"PATH": os.defpath})
    assert (result.returncode != 0, cause in result.stderr) == (True, True), result.stderr
