"""Metadata that an editor or another installer wrote gives the same result as the usual kind."""

import os
import tarfile

import pytest

from support.envpack import pack, run_envpack
from support.tiny_env import SITE, tiny_env, write

SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "unended": str.rstrip,
    "spaced": lambda text: text.replace("\n", " \n\n"),
}
pytestmark = pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)


def member(archive, name):
    with tarfile.open(archive) as packed:
        return packed.extractfile(name).read().decode()


def test_pyvenv_cfg(saved, tmp_path):
    write(tmp_path / "venv" / SITE / "b.py", "")
    text = "Home=/usr/bin\nInclude-System-Site-Packages = FALSE\n"
    write(tmp_path / "venv/pyvenv.cfg", saved(text))
    archive = pack(tmp_path / "venv", tmp_path / "env.tar", "--python-prefix", "/usr")
    assert "include-system-site-packages = false\n" in member(archive, "pyvenv.cfg")


def test_record(saved, tmp_path):
    prefix = tiny_env(tmp_path / "env")
    for name in ("b,c.py", 'b"d.py', "be.py", "other.py"):
        write(prefix / SITE / name, "")
    record = 'b.py,,\n"b,c.py",sha256=x,0\n"b""d.py","sha256=x","0"\n"be.py","",""\n'
    write(prefix / SITE / "b-1.dist-info/RECORD", saved(record))
    listing = run_envpack("pack", "-p", prefix, "--dry-run", "--exclude-package", "b").stdout
    left = [path for path in listing.splitlines() if SITE in path and path.endswith(".py")]
    assert left == [f"{SITE}/other.py"]


def test_conda_meta(saved, tmp_path):
    prefix = tiny_env(tmp_path / "env")
    write(prefix / "conda-meta/state", saved('{\n"env_vars": {"GREETING": "hello"}\n}\n'))
    write(prefix / "conda-meta/c-7.7-0.json", saved('{\n"url": "https://me:SECRET@host/c"\n}\n'))
    write(prefix / "conda-meta/history", saved("==> then <==\n# cmd: conda --token SECRET\n"))
    archive = pack(prefix, tmp_path / "env.tar")
    assert "GREETING hello" in member(archive, "bin/activate").replace("'", "")
    assert '"7.7"' in member(archive, ".envpack/manifest.json")
    assert archive.read_bytes().count(b"SECRET") == 0


def test_condarc(saved, tmp_path):
    tiny_env(tmp_path / "place/named")
    settings = f"channels:\n  - conda-forge\nenvs_dirs:\n  - {tmp_path}/place\n"
    variables = os.environ | {"CONDARC": str(write(tmp_path / "condarc", saved(settings)))}
    assert "etc/a.conf" in run_envpack("pack", "-n", "named", "--dry-run", env=variables).stdout
