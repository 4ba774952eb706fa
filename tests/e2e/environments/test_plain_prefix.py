"""An installation that is neither a venv nor conda's, as `make install` and pip leave it."""

import shutil
from pathlib import Path

import pytest

from support.base_pythons import (
    SYSTEM_VERSION,
    Base,
    base_at,
    build_shared_base,
    compile_c,
    pyenv_base,
    pyenv_versions,
)
from support.conda_envs import private_env
from support.demo_wheel import CHECKSUM, build_demo_wheel, pip_install
from support.envpack import pack, pack_report, run_envpack
from support.pythons import RECIPES
from support.self_contained import (
    assert_demo_runs,
    assert_self_contained,
    host_files,
    survey_source,
)
from support.worker import Worker


def land(base: Base, worker: Worker) -> Path:
    """Packs the installation, checks it on a bare node, and returns its root there."""
    archive = worker.new_cache_entry() / "python.tar.gz"
    assert pack_report(base.files[0], archive, "--compress-level=0")["kind"] == "python"
    worker.hidden += [*base.files, *host_files()]
    root = worker.localize(archive)
    assert_self_contained(worker, root, survey_source(base, base.python))
    return root


def test_a_shared_build_without_an_rpath_runs(demo_wheel, tmp_path, worker):
    prefix = tmp_path / "python3"
    base = build_shared_base(prefix)
    # Debian's sysconfig would install under PREFIX/local.
    layout = Base(base.python, base.files, base.variables | {"DEB_PYTHON_INSTALL_LAYOUT": "deb"})
    pip_install(layout, base.python, demo_wheel)
    worker.hidden.append(demo_wheel.parent)

    root = land(base, worker)

    assert_demo_runs(worker, root)
    assert (root / "bin/python").resolve() == root / f"bin/python{SYSTEM_VERSION}"


def test_a_version_that_is_the_end_of_the_prefix_survives(tmp_path, worker):
    # ld stores the shorter string inside the longer one, as it does in each of pyenv's builds.
    prefix = tmp_path / "versions/3.99.7"
    base = build_shared_base(prefix)
    source = (
        f'#include <stdio.h>\nint main(int n, char** v) {{ puts(n > 1 ? "{prefix}" : "3.99.7"); }}'
    )
    program = compile_c(source, prefix / "bin/python-version", "-Os")  # -O2 aligns long strings
    assert program.read_bytes().count(b"3.99.7\0") == 1
    worker.hidden += base.files

    worker.localize(pack(prefix, tmp_path / "python.tar.gz", "--compress-level=0"))

    assert worker.run("./environment/bin/python-version").stdout == "3.99.7\n"


def test_python_2_runs(tmp_path, worker):
    # Debian has no Python 2 any more. Without its records, conda's is a plain installation.
    prefix = private_env(RECIPES["2.7"], tmp_path / "python2")
    shutil.rmtree(prefix / "conda-meta")
    base = base_at(prefix)
    pip_install(base, base.python, build_demo_wheel(tmp_path, base))
    worker.hidden.append(tmp_path)

    assert_demo_runs(worker, land(base, worker))
    assert worker.python("from demo import private; print(private.checksum())") == str(CHECKSUM)


# An empty list of parameters would count as a skip.
if PYENV := pyenv_versions(2)[-1:] + pyenv_versions(3)[-1:]:

    @pytest.mark.parametrize("version", PYENV)
    def test_a_build_from_source_runs(version, worker):
        root = land(pyenv_base(version), worker)
        assert f" from {root}/" in worker.run("./environment/bin/pip", "--version").stdout


def test_usr_is_refused_with_a_hint(tmp_path):
    result = run_envpack("pack", "-p", "/usr", "-o", tmp_path / "usr.tar.gz", check=False)
    assert result.returncode == 1
    assert "that is the whole system" in result.stderr
    assert "hint: make a venv with `python3 -m venv`" in result.stderr
    assert list(tmp_path.iterdir()) == []
