"""`pack` turns other tools' archives into ones that work where they land."""

import shutil
import zipfile
from pathlib import Path

import pytest

from support.base_pythons import SYSTEM_VERSION, system_base
from support.conda_envs import CONDA_PACK, cached_env
from support.envpack import pack, problems, run_envpack
from support.handmade import Member, program, tar_gz
from support.probing import BASIC, assert_works, failed_probes
from support.process import require_program, run
from support.worker import Worker, large_scratch


@pytest.fixture
def scratch():
    """Repair unpacks its source beside its output."""
    with large_scratch() as directory:
        yield directory


@pytest.fixture(scope="module")
def conda_packed(pandas_env, tmp_path_factory) -> Path:
    archive = tmp_path_factory.mktemp("conda-pack") / "theirs.tar.gz"
    options = ["-q", "-j", "2", "--compress-level", "1", "-p", pandas_env, "-o", archive]
    run([cached_env(CONDA_PACK) / "bin/conda-pack", *options])
    return archive


def test_conda_packs_archive_gets_warnings_that_come_true(conda_packed, worker):
    found = problems(conda_packed)
    worker.localize(conda_packed)

    assert {finding["severity"] for finding in found} == {"warning"}
    details = " ".join(finding["detail"] for finding in found)
    assert "certificates" in details
    assert "time zones" in details
    both = {"certificates", "time_zones"}
    assert set(failed_probes(worker, both)) == both


def test_conda_packs_archive_works_after_repair(conda_packed, worker, scratch):
    fixed = pack(conda_packed, scratch / "fixed.tar.gz")
    worker.localize(fixed)

    assert problems(fixed) == []
    assert_works(worker, [*BASIC, "pandas_time_zones"])


def test_a_nested_zip_works_after_repair(small_env, worker, scratch):
    broken = scratch / "broken.zip"
    run([require_program("zip", "zip"), "-qry0", broken, small_env.name], cwd=small_env.parent)
    assert "wrong-nesting" in {finding["code"] for finding in problems(broken)}

    fixed = pack(broken, scratch / "fixed.tar.gz")
    worker.localize(fixed)

    assert problems(fixed) == []
    assert_works(worker)


def test_a_zip_without_modes_or_links_works_after_repair(small_env, worker, scratch):
    broken = scratch / "broken.zip"
    with zipfile.ZipFile(broken, "w") as archive:
        for path in filter(Path.is_file, small_env.rglob("*")):
            info = zipfile.ZipInfo.from_file(path, path.relative_to(small_env))
            info.create_system, info.external_attr = 0, 0x20  # as on Windows
            archive.writestr(info, path.read_bytes())

    worker.localize(pack(broken, scratch / "fixed.tar.gz"))

    assert_works(worker)


def test_a_venv_that_links_to_its_base_works_after_repair(tmp_path):
    """venv-pack's archives are like this: bin/python leads to the build machine's Python."""
    base = system_base()
    venv = base.make_venv(tmp_path / "venv")
    (venv / f"lib/python{SYSTEM_VERSION}/site-packages/mine.py").write_text("answer = 42\n")
    broken = tmp_path / "broken.tar.gz"
    run(["tar", "-czf", broken, "-C", venv, *sorted(path.name for path in venv.iterdir())])
    shutil.rmtree(venv)
    assert "interpreter-outside" in {finding["code"] for finding in problems(broken)}

    fixed = pack(broken, tmp_path / "fixed.tar.gz")

    assert problems(fixed) == []
    with Worker(hidden=base.files) as node:
        node.localize(fixed)
        assert node.python("import mine, ssl, sqlite3; print(mine.answer)") == "42"


def _conda_with_code(marks: Path) -> dict[str, Member]:
    return {
        "conda-meta/history": Member(),
        "bin/python": program(f"#!/bin/sh\n: >{marks}/python\n".encode()),
        "bin/python3.11": program(f"#!/bin/sh\n: >{marks}/python\n".encode()),
        "bin/conda-unpack": program(f"#!/bin/sh\n: >{marks}/conda-unpack\n".encode()),
        "etc/conda/activate.d/a.sh": Member(f": >{marks}/activation\n".encode()),
        "lib/python3.11/os.py": Member(),
        "lib/python3.11/encodings/__init__.py": Member(),
    }


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], set()), (["--compile"], {"python"}), (["--trust"], {"python", "activation"})],
)
def test_repair_runs_the_archives_code_only_when_told_to(tmp_path, options, expected):
    marks = tmp_path / "marks"
    marks.mkdir()
    source = tmp_path / "source.tar.gz"
    source.write_bytes(tar_gz(_conda_with_code(marks)))

    run_envpack("pack", "-p", source, "-o", tmp_path / "out.tar.gz", *options, check=not options)

    assert {path.name for path in marks.iterdir()} == expected


def test_repair_runs_neither_a_venvs_python_nor_its_pth_files(tmp_path):
    venv, mark = system_base().make_venv(tmp_path / "venv"), tmp_path / "mark"
    site = venv / f"lib/python{SYSTEM_VERSION}/site-packages"
    (site / "a.pth").write_text(f"import os; open({str(mark)!r}, 'w').close()\n")
    for name in ("python", "python3", f"python{SYSTEM_VERSION}"):
        (venv / "bin" / name).unlink()
        (venv / "bin" / name).write_text(f"#!/bin/sh\n: >{mark}\n")
        (venv / "bin" / name).chmod(0o755)
    source = tmp_path / "source.tar.gz"
    run(["tar", "-czf", source, "-C", venv, "."])

    pack(source, tmp_path / "fixed.tar.gz")

    assert not mark.exists()
