"""CPython's own tests give the same results from an archive as in the original.

The archive of a venv holds the base Python too, and is no venv any more. Some tests are skipped, or
fail, in every venv. So each result must be that of the venv or that of its base.
"""

import os
import shutil
import sysconfig
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from support.base_pythons import system_base
from support.envpack import pack
from support.offline import go_offline
from support.process import UnavailableError
from support.worker import Worker, large_scratch

pytestmark = pytest.mark.wide

SUITE = Path(sysconfig.get_path("stdlib"), "test")
# It lists the descriptors that a child has.
COUNTS_DESCRIPTORS = {"test_pass_fds_redirected"}


@pytest.fixture(scope="module")
def places():
    """A worker that still has the venv and its base, and one that has only the archive."""
    if not (SUITE / "test_os.py").exists():
        raise UnavailableError("CPython's tests are missing (Debian: libpython3.11-testsuite)")
    with large_scratch() as scratch, Worker() as original:
        scratch.chmod(0o755)
        prefix = system_base().make_venv(scratch / "env")
        original.link(prefix)
        with Worker(hidden=[scratch, *system_base().files]) as packed:
            root = packed.localize(pack(prefix, scratch / "env.tar.gz"))
            (stdlib,) = root.glob("lib/python3.*")
            shutil.copytree(SUITE, stdlib / "test")
            yield original, packed


def results(worker, module, python=None):
    python = python or (worker.container / "environment").readlink() / "bin/python"
    variables = {"PATH": os.defpath, "HOME": str(worker.container), "TMPDIR": str(worker.container)}
    report = worker.container / f"{module}.xml"
    command = [python, "-m", "test", "--junit-xml", report, module]
    worker.run(*command, env=variables, check=False, preexec_fn=go_offline, timeout=600)
    return {
        case.get("name"): [
            (part.tag, part.text) for part in case if part.tag in ("error", "failure", "skipped")
        ]
        for case in ET.parse(report).iter("testcase")
    }


def kinds(result):
    return [tag for tag, _ in result]


@pytest.mark.parametrize(
    "module", ["test_os", "test_site", "test_subprocess", "test_venv", "test_sysconfig"]
)
def test_the_results_are_the_same(places, module):
    original, packed = (results(worker, module) for worker in places)
    base = results(places[0], module, system_base().python)
    assert len(original) > 20
    assert original.keys() == packed.keys()
    differences = [
        f"{name}\noriginal: {original[name]}\npacked: {packed[name]}"
        for name in original
        if kinds(packed[name]) not in (kinds(original[name]), kinds(base[name]))
        and name.rpartition(".")[2] not in COUNTS_DESCRIPTORS
    ]
    assert not differences, "\n".join(differences)
