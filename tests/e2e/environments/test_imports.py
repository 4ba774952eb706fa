"""What Python can import where it is packed, it can import on the node, or pack refuses."""

import json
import os
import zipfile
from pathlib import Path

import pytest

from support.base_pythons import SYSTEM_VERSION, compile_c, system_base
from support.envpack import (
    envpack_binary,
    pack,
    pack_report,
    packed_files,
    problems,
    refusal,
    run_envpack,
)
from support.process import run
from support.python_package import PACKAGE_PATH
from support.tiny_env import SITE, install, install_editable, tiny_env, write


@pytest.fixture
def prefix(tmp_path):
    return tiny_env(tmp_path / "env")


def test_what_a_bare_path_file_names_imports_on_the_node(tmp_path, worker):
    outside = tmp_path / "outside"
    for path in ("project/pyproject.toml", "project/app/__init__.py", "project/helpers.py",
                 "project/tests/__init__.py", "site/other/__init__.py", "site/other.libs/a",
                 "site/other-1.dist-info/METADATA"):  # fmt: skip
        write(outside / path, "")
    with zipfile.ZipFile(outside / "more.zip", "w") as archive:
        archive.writestr("zipped.py", "")
    venv = system_base().make_venv(tmp_path / "env")
    site = f"lib/python{SYSTEM_VERSION}/site-packages"
    write(venv / site / "mine.pth", f"{outside}/project/\r\n{outside}/site\r\n{outside}/more.zip")
    worker.hidden += [outside, venv]
    root = worker.localize(pack(venv, tmp_path / "env.tar.gz"))
    code = "import app, helpers, other, zipped, importlib.metadata as m; m.distribution('other')"
    assert worker.python(code + "; print('found')") == "found"
    assert (root / site / "other.libs/a").exists()
    assert not (root / site / "tests").exists()


def test_a_path_file_never_brings_in_the_home_directory(prefix, tmp_path):
    write(prefix / SITE / "home.pth", str(write(tmp_path / "home/notes.py", "").parent))
    variables = os.environ | {"HOME": str(tmp_path / "home")}
    result = run_envpack("pack", "-p", prefix, "--dry-run", env=variables, check=False)
    assert "holds your whole home directory" in result.stderr


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (f"{SITE}/mine.pth", "import sys; sys.path.append('FOLDER')"),
        ("conda-meta/state", json.dumps({"env_vars": {"PYTHONPATH": "FOLDER"}})),
    ],
)
def test_a_folder_that_cannot_be_embedded_is_refused(prefix, tmp_path, path, text):
    folder = write(tmp_path / "code/app.py", "").parent
    write(prefix / path, text.replace("FOLDER", str(folder)))
    [finding] = refusal(prefix)
    assert finding["code"] == "outside-pth"
    assert finding["detail"].endswith(str(folder))


def test_a_package_that_is_linked_in_is_refused(prefix):
    (prefix / SITE / "linked").symlink_to(Path(json.__file__).parent)
    assert [finding["code"] for finding in refusal(prefix)] == ["link-outside"]


def test_a_module_that_loads_a_library_of_this_machine_is_refused(prefix):
    source = "#include <libdeflate.h>\nint f(void) { return libdeflate_crc32(0, 0, 0); }"
    install(prefix, "fast", {"fast.so": ""})
    compile_c(source, prefix / SITE / "fast.so", "-shared", "-ldeflate")
    assert [finding["detail"] for finding in refusal(prefix)] == ["needs libdeflate.so.0"]


@pytest.mark.parametrize("variable", ["HOME", "PYTHONUSERBASE", "PYTHONPATH"])
def test_a_requirement_that_is_met_only_outside_is_refused(prefix, tmp_path, variable):
    install(prefix, "requests", {}, requires="urllib3>=1")
    install(tmp_path / ".local", "urllib3", {})
    places = {"HOME": "", "PYTHONUSERBASE": ".local", "PYTHONPATH": f".local/{SITE}"}
    variables = {variable: str(tmp_path / places[variable])}
    [finding] = refusal(prefix, env=variables)
    assert finding["code"] == "requirement-outside"
    assert finding["detail"].startswith("requests needs urllib3>=1, which is only in")

    install(prefix, "urllib3", {})
    assert f"{SITE}/urllib3-1.dist-info/METADATA" in packed_files(prefix, env=variables)


def test_a_requirement_that_is_unmet_here_too_is_a_note(prefix, tmp_path):
    install(prefix, "requests", {}, requires="no-such-package")
    write(prefix / "conda-meta/c-1-0.json", json.dumps({"depends": ["removed"]}))
    report = pack_report(prefix, tmp_path / "env.tar.gz")
    needs = [finding for finding in report["findings"] if finding["code"] == "package-needed"]
    assert [finding["severity"] for finding in needs] == ["note", "note"]
    run_envpack("validate", "--strict", report["output"])


def test_excluding_a_pip_package_says_what_needs_it(prefix, tmp_path):
    install(prefix, "requests", {}, requires="urllib3")
    install(prefix, "urllib3", {})
    archive = tmp_path / "env.tar.gz"
    result = run_envpack("pack", "-p", prefix, "-o", archive, "--exclude-package", "urllib3")
    assert "warning[package-needed] requests needs urllib3" in result.stderr
    assert run_envpack("validate", "--strict", archive, check=False).returncode == 1


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("pyproject.toml", "[tool.hatch.build]\ninclude = ['/app*', '*.json']"),
        ("pyproject.toml", "[tool.poetry]\npackages = [{include = 'app*/**/*.py'}]"),
        ("pyproject.toml", "[tool.uv.build-backend]\nmodule-name = ['app', 'app_more.sub']"),
        ("hatch.toml", "[build.targets.wheel]\npackages = ['app', 'app_more']"),
    ],
)
def test_every_package_that_a_project_declares_is_packed(prefix, tmp_path, file, settings):
    project = write(tmp_path / "app/pyproject.toml", "").parent
    write(project / file, settings)
    for name in ("app", "app_more", "tools"):
        write(project / name / "__init__.py", "")
    install_editable(prefix, project, ".")
    modules = {
        path.split("/")[3]
        for path in packed_files(prefix)
        if "site-packages/" in path and path.endswith("__init__.py")
    }
    assert modules == {"app", "app_more"}


def test_pack_offers_no_driver_that_would_see_later_edits(prefix, tmp_path):
    install_editable(prefix, write(tmp_path / "app/src/app.py", "").parents[1])
    archive = tmp_path / "env.tar.gz"
    assert f"{prefix}/" not in " ".join(pack_report(prefix, archive)["spark_options"])
    printed = run_envpack("pack", "-fp", prefix, "-o", archive).stderr
    assert printed.endswith(f"  envpack submit {archive} -- --master yarn app.py\n")


def test_files_from_macos_are_an_error_that_repair_mends(tmp_path, worker):
    venv = system_base().make_venv(tmp_path / "env")
    folder = pack(venv, tmp_path / "folder", "--format=no-archive")
    write(folder / f"lib/python{SYSTEM_VERSION}/site-packages/._00-envpack.pth", b"\0\5\x16\7\xb0")
    run(["tar", "-czf", tmp_path / "mac.tar.gz", "--owner=0", "--group=0", "-C", folder, "."])
    [finding] = problems(tmp_path / "mac.tar.gz")
    assert (finding["code"], finding["severity"]) == ("apple-double", "error")
    worker.localize(pack(tmp_path / "mac.tar.gz", tmp_path / "fixed.tar.gz"))
    assert worker.python("print('started')") == "started"


def test_in_a_kernel_the_python_package_packs_the_kernels_environment(prefix, tmp_path):
    venv = system_base().make_venv(tmp_path / "kernel")
    variables = {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:{os.defpath}"}
    variables |= {"ENVPACK": str(envpack_binary()), "PYTHONPATH": str(PACKAGE_PATH)}
    command = [venv / "bin/python", "-Bc", "import envpack; print(envpack.pack())"]
    assert run(command, env=variables, cwd=tmp_path).stdout == "kernel.tar.gz\n"
