"""Given the same flags, envpack and conda-pack differ only as docs/migrating.md says."""

import fnmatch
import re
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest

from support.conda_envs import CONDA_PACK, cached_env
from support.envpack import REPOSITORY, envpack_binary, run_envpack
from support.process import run
from support.worker import large_scratch

GUIDE = (REPOSITORY / "docs/migrating.md").read_text()
PARCEL = "--parcel-name demo --parcel-version 1.2 --parcel-distro el9 --parcel-root /opt/parcels"
FILTERS = "--exclude lib/python3.12/* --include *.py --exclude */pip/* --exclude share/*"
# conda-pack cannot zip a link from one package into another, such as these two.
ZIPPABLE = "--exclude *compiler_compat/ld --exclude lib/libgomp.so.1 --exclude *.pyc"

# Name: the flags, the archive's top directory, and the cases of the guide's table that apply.
CASES = {
    "default": ("", "", {"no `-d`"}),
    "filters": (f"--format tar --arcroot /a/b/ {FILTERS}", "a/b/", {"no `-d`"}),
    "destination": ("-o out.tgz -d /opt/env --exclude share/*", "", set()),
    "parcel": (f"--format parcel {PARCEL} --exclude share/*", "demo-1.2/", {"parcel"}),
    "zip": (f"--format zip --no-zip-64 {ZIPPABLE}", "", {"no `-d`", "zip"}),
    "zip-links": ("-o out.zip --zip-symlinks --exclude share/*", "", {"no `-d`"}),
}


def documented(only_in: str, cases: set[str]) -> list[str]:
    """The patterns in the guide's table of entries."""
    section = GUIDE.partition("## Entries")[2].partition("\n## ")[0]
    rows = [line.split(" | ") for line in section.splitlines() if line.startswith("| `")]
    return [
        pattern
        for names, tool, when, _ in rows
        if tool == only_in and when in {"always", *cases}
        for pattern in re.findall("`(.+?)`", names)
    ]


def entries(archive: Path) -> dict[str, str]:
    """The kind of each entry but the directories, which conda-pack leaves implied."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as listing:
            return {
                info.filename: "link" if stat.S_ISLNK(info.external_attr >> 16) else "file"
                for info in listing.infolist()
                if not info.is_dir()
            }
    with tarfile.open(archive) as tar:
        return {info.name: "link" if info.issym() else "file" for info in tar if not info.isdir()}


def packed_by(program: Path, prefix: Path, flags: str) -> tuple[str, dict[str, str]]:
    """The name and the entries of what `program` leaves in its working directory."""
    with large_scratch() as directory:
        run([program, "-q", "-p", prefix, "--compress-level", "0", *flags.split()], cwd=directory)
        [archive] = directory.iterdir()
        return archive.name, entries(archive)


@pytest.fixture(scope="module")
def conda_pack():
    return cached_env(CONDA_PACK) / "bin/conda-pack"


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    link = tmp_path_factory.mktemp("bin") / "conda-pack"
    link.symlink_to(envpack_binary())
    return link


@pytest.mark.parametrize("case", CASES)
def test_every_difference_stands_in_the_guide(conda_pack, stand_in, small_env, case):
    flags, top, cases = CASES[case]

    their_name, theirs = packed_by(conda_pack, small_env, flags)
    our_name, ours = packed_by(stand_in, small_env, flags)

    assert our_name == their_name
    common = ours.keys() & theirs.keys()
    assert len(common) > 500
    assert {name for name in common if ours[name] != theirs[name]} == set()
    unexplained = {}
    for tool, names in (("envpack", ours), ("conda-pack", theirs)):
        extra = names.keys() - common
        for pattern in documented(tool, cases):
            extra -= set(fnmatch.filter(extra, top + pattern))
        unexplained[tool] = sorted(extra)
    assert unexplained == {"envpack": [], "conda-pack": []}


def test_every_flag_of_conda_pack_is_accepted_and_in_the_guide(conda_pack):
    def flags(text):
        return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text))

    theirs = flags(run([conda_pack, "--help"], env={"COLUMNS": "1000"}).stdout)

    assert "--arcroot" in theirs
    assert theirs - flags(run_envpack("pack", "--help").stdout) == set()
    assert theirs - flags(GUIDE) == set()
