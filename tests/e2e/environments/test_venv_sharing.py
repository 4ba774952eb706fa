"""Venvs that share: the base's packages (--system-site-packages), or the node's Python."""

from pathlib import Path

import pytest

from support.base_pythons import SYSTEM_VERSION, conda_base, system_base
from support.demo_wheel import pip_install, write_wheel
from support.envpack import pack, run_envpack
from support.self_contained import (
    assert_demo_runs,
    assert_self_contained,
    host_files,
    survey_source,
)
from support.worker import Worker

VERSIONS = """
import importlib.metadata, sys
print(*(d.version for d in importlib.metadata.distributions(name=sys.argv[1])))
"""


@pytest.fixture(scope="module", params=[system_base, conda_base], ids=["system", "conda"])
def merged(request, demo_wheel, tmp_path_factory):
    """Both bases have pip and setuptools. The venv has a `setuptools` of its own."""
    base, directory = request.param(), tmp_path_factory.mktemp("merged")
    venv = base.make_venv(directory / "venv", "--system-site-packages")
    base.run(venv / "bin/python", "-B", "-c", "import setuptools.dist")
    newer = write_wheel(directory, "setuptools", "999", {"setuptools/__init__.py": b"OURS = 1\n"})
    pip_install(base, venv / "bin/python", demo_wheel, newer)
    with Worker([directory, demo_wheel.parent, *base.files, *host_files()]) as worker:
        archive = worker.new_cache_entry() / "venv.tar.gz"
        root = worker.localize(pack(venv, archive, "--compress-level=0"))
        # The base's packages are shipped in place of the user's, which a node would supply.
        yield worker, root, survey_source(base, venv / "bin/python") | {"user_site": False}


def test_a_merged_venv_is_self_contained(merged):
    worker, root, source = merged
    assert_self_contained(worker, root, source)
    assert_demo_runs(worker, root)


def test_the_bases_packages_come_along(merged):
    worker, root, _ = merged
    found = worker.python("import os, pip; print(os.path.realpath(pip.__file__))")
    assert Path(found).is_relative_to(root)


def test_the_venvs_distribution_replaces_the_whole_of_the_bases(merged):
    worker, _, _ = merged
    code = (
        "import importlib.util as u, setuptools as s; print(s.OURS, u.find_spec('setuptools.dist'))"
    )
    assert worker.python(code) == "1 None"
    assert worker.python(VERSIONS, "setuptools") == "999"


def test_an_ordinary_venv_gets_none_of_the_bases_packages(tmp_path):
    venv = conda_base().make_venv(tmp_path / "venv")
    result = run_envpack("pack", "--dry-run", "-p", venv, cwd=tmp_path)
    assert "/os.py" in result.stdout
    assert "site-packages/pip" not in result.stdout


def test_a_thin_archive_runs_on_the_nodes_python(demo_wheel, tmp_path, worker):
    base = system_base()
    venv = base.make_venv(tmp_path / "venv", "--copies")
    pip_install(base, venv / "bin/python", demo_wheel)
    worker.hidden.append(venv)

    root = worker.localize(pack(venv, tmp_path / "thin.tar.gz", "--python-prefix", "/usr"))

    assert_demo_runs(worker, root)
    assert (
        worker.python("import os; print(os.__file__)") == f"/usr/lib/python{SYSTEM_VERSION}/os.py"
    )
