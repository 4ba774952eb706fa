"""A base and its project work on a node as one environment does, and only with each other."""

import json
import shutil
from pathlib import Path

import pytest

from support.base_pythons import compile_c
from support.conda_envs import SMALL, private_env
from support.envpack import pack, pack_report, problems, run_envpack
from support.projects import edit, install_project, tiny_env_with_project, uv_project
from support.tiny_env import SITE, install, write
from support.worker import Worker, large_scratch

EXTENSION = """
#include <Python.h>
int only_in_the_base(void);
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
PyObject* PyInit_fast(void) {
  PyObject* made = PyModule_Create(&module);
  PyModule_AddIntConstant(made, "VALUE", only_in_the_base());
  return made;
}
"""
PROBE = """
import importlib.metadata as metadata, importlib.resources as resources, subprocess, sys
import app.fast
print(app.fast.VALUE, (resources.files(app) / "words.txt").read_text(), metadata.version("app"))
print(all(path.locate().exists() for path in metadata.files("app") if "app/" in str(path)))
sys.stdout.flush()
metadata.entry_points(group="app.plugins")["first"].load()()
sys.stdout.flush()
subprocess.run(["app"], cwd="/", check=True)
subprocess.run([sys.executable, "-I", "-c", "import app; app.main()"], cwd="/", check=True)
"""


def pack_pair(prefix: Path, folder: Path, *args) -> tuple[Path, Path]:
    folder.mkdir(exist_ok=True)
    project = folder / "project-{digest}.tar.gz"
    report = pack_report(
        prefix, folder / "base-{digest}.tar.gz", "--project-output", project, *args
    )
    return Path(report["output"]), Path(report["project"]["output"])


def test_everything_works_across_the_two():
    with large_scratch() as home, Worker(hidden=[home]) as worker:
        prefix, project = private_env(SMALL, home / "env"), home / "project"
        install_project(project, prefix)
        write(project / "src/app/words.txt", "words")
        library = "int only_in_the_base(void) { return 7; }"
        compile_c(library, prefix / "lib/libmine.so", "-shared", "-fPIC")
        options = [f"-I{prefix}/include/python3.12", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        compile_c(EXTENSION, project / "src/app/fast.so", "-shared", "-fPIC", *options, "-lmine")
        base, old = pack_pair(prefix, home / "out")
        edit(project, "second")
        same_base, new = pack_pair(prefix, home / "out")
        assert (same_base, old == new) == (base, False)
        assert problems(base, "--project", new) == []
        run_envpack("validate", base, "--project", new, "--run", "--import", "app.fast")

        worker.localize(base)
        alone = worker.run("./environment/bin/python", "-c", "import app", check=False)
        assert "needs its project's archive, unpacked as environment-project" in alone.stderr
        worker.localize(new, "environment-project")
        assert worker.python(PROBE).split() == ["7", "words", "1.2", "True", *["second"] * 3]
        assert worker.run("./environment/bin/app").stdout == "second\n"


@pytest.mark.parametrize("options", [[], ["--slim"], ["--format", "zip"]])
def test_a_venv_finds_its_project_under_any_alias(options, small_env):
    with large_scratch() as home, Worker(hidden=[home]) as worker:
        venv = uv_project(home / "project", small_env / "bin/python")
        command = ["flags", "--json", "--for", "yarn-cluster", "-p", venv, "--alias", "py"]
        archives = json.loads(run_envpack(*command, *options).stdout)["options"][1]
        for archive in archives.split(","):
            path, alias = archive.split("#")
            root = worker.new_cache_entry() / "root"
            run_envpack("unpack", path, root)
            worker.link(root, alias)
        assert worker.python("import app; app.main()", alias="py") == "first"


def test_the_wrong_project_is_named_on_a_node(small_env):
    with large_scratch() as home, Worker(hidden=[home]) as worker:
        venv = uv_project(home / "project", small_env / "bin/python")
        _, project = pack_pair(venv, home / "out")
        write(venv / "lib/python3.12/site-packages/more.py", "")
        worker.localize(pack_pair(venv, home / "out")[0])
        worker.localize(project, "environment-project")
        result = worker.run("./environment/bin/python", "-c", "import app", check=False)
    assert result.returncode != 0
    assert "was packed with another base" in result.stderr


@pytest.fixture
def prefix(tmp_path) -> Path:
    return tiny_env_with_project(tmp_path)


def test_validate_and_submit_name_a_wrong_or_missing_half(prefix, tmp_path):
    base, project = pack_pair(prefix, tmp_path / "out")
    whole = pack(prefix, tmp_path / "whole.tar.gz")
    install(prefix, "more", {"more.py": ""})
    other_base, other_project = pack_pair(prefix, tmp_path / "out")
    cut = write(tmp_path / "cut.tar.gz", project.read_bytes()[:-20])
    for archive, partner, code in [
        (base, None, "project-missing"),
        (base, other_project, "project-mismatch"),
        (other_base, project, "project-mismatch"),
        (base, whole, "project-mismatch"),
        (whole, project, "project-mismatch"),
        (project, base, "project-mismatch"),
        (project, None, "project-mismatch"),
        (base, cut, "corrupt-stream"),
    ]:
        options = ["--project", partner] if partner else []
        assert code in [finding["code"] for finding in problems(archive, *options)]
        job = ["--print", "--", "--master", "yarn", "job.py"]
        result = run_envpack("submit", archive, *options, *job, check=False)
        assert (result.returncode, result.stdout, code in result.stderr) == (1, "", True)


def test_the_project_alone_is_screened_for_secrets(prefix, tmp_path):
    _, clean = pack_pair(prefix, tmp_path / "out")
    write(tmp_path / "app/src/app/.env", "KEY=hush")
    assert pack_pair(prefix, tmp_path / "out")[1] == clean


def test_a_project_that_has_gone_stops_the_next_pack(prefix, tmp_path):
    command = ["flags", "--for", "yarn-cluster", "-p", prefix]
    run_envpack(*command)
    shutil.rmtree(tmp_path / "app")
    result = run_envpack(*command, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert str(tmp_path / "app") in result.stderr


def test_the_base_holds_none_of_the_project(prefix, tmp_path):
    base, project = pack_pair(prefix, tmp_path / "out")
    for archive in (base, project):
        run_envpack("unpack", archive, tmp_path / archive.name)
    assert list((tmp_path / base.name / SITE).glob("app*")) == []
    assert (tmp_path / project.name / SITE / "app/__init__.py").exists()


def test_a_repaired_base_still_needs_and_takes_its_project(prefix, tmp_path):
    base, project = pack_pair(prefix, tmp_path / "out")
    repaired = pack(base, tmp_path / "repaired.tar.gz", "--exclude", "etc/a.conf")
    assert problems(repaired, "--project", project) == []
    assert [finding["code"] for finding in problems(repaired)] == ["project-missing"]
    for words in (
        ["flags", "--for", "livy"],
        ["pack", "-o", tmp_path / "e.tar.gz", "-d", "/opt/e"],
    ):
        assert "one half of a pair" in run_envpack(*words, "-p", base, check=False).stderr
