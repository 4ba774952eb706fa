"""Small archives that would take without end are refused, under caps on memory and CPU time."""

import gzip
import io
import resource
import struct
import tarfile
import zipfile

import pytest

from support.envpack import run_envpack

MIB = 1 << 20
MEMORY_CAP = 2048 * MIB
CPU_SECONDS_CAP = 60


def header(name: str, kind: bytes = tarfile.REGTYPE, *, size: int = 0, link: str = "") -> bytes:
    entry = tarfile.TarInfo(name)
    entry.type, entry.size, entry.linkname = kind, size, link
    return entry.tobuf(tarfile.GNU_FORMAT)


def once(data: bytes) -> bytes:
    return gzip.compress(data, 1)


def repeated(data: bytes, thousands: int) -> bytes:
    """A gzip file may have many members, so the same compressed bytes serve again and again."""
    return once(data * 1000) * thousands


def large_file(name: str, mebibytes: int, byte: bytes = b"x") -> bytes:
    return once(header(name, size=mebibytes * MIB)) + once(byte * MIB) * mebibytes


def tar_gz(*parts: bytes) -> bytes:
    return b"".join([*parts, once(bytes(1024))])


def link(name: str, target: str) -> bytes:
    return header(name, tarfile.SYMTYPE, link=target)


def deep_files(count: int, below: str) -> bytes:
    return tar_gz(once(b"".join(header(f"{number}/{below}") for number in range(count))))


def zip_of_many_entries() -> bytes:
    end64 = struct.pack("<4sQHHIIQQQQ", b"PK\6\6", 44, 45, 45, 0, 0, *[3_000_001] * 2, 0, 4)
    return b"PK\3\4" + end64 + struct.pack("<4sIQI", b"PK\6\7", 0, 4, 1) + b"PK\5\6" + bytes(18)


def zip_with_a_long_link() -> bytes:
    entry = zipfile.ZipInfo("a")
    entry.external_attr = 0o120777 << 16
    with io.BytesIO() as output:
        with zipfile.ZipFile(output, "w") as archive:
            archive.writestr(entry, "x" * MIB, zipfile.ZIP_DEFLATED)
        return output.getvalue()


def slow_links() -> bytes:
    """Each file lies 39 links of 1,600 steps away."""
    way = "x/../" * 800
    chain = b"".join(link(f"l{number}", f"{way}l{number + 1}") for number in range(39))
    return tar_gz(once(chain), repeated(header("l0/a", tarfile.DIRTYPE), 2))


def names_lengthened_by_links() -> bytes:
    """Each short name lands on a path of 16 kB."""
    links = b"".join(link("/".join("a" * depth), "x" * 4000) for depth in range(1, 5))
    return tar_gz(once(links), repeated(header("a/a/a/a/file"), 200))


BY_THE_HEADER = {
    "a name is over 4095 bytes": lambda: tar_gz(once(header("x" * 4096))),
    "a name is over 4095 bytes: a...": lambda: tar_gz(once(link("a", "x" * 4096))),
    "a name is over 255 directories deep": lambda: tar_gz(once(header("x/" * 256 + "x"))),
    "with a, it expands to over 128 GiB": lambda: tar_gz(once(header("a", size=(128 << 30) + 1))),
    "it has over 3,000,000 entries": zip_of_many_entries,
    "the link a is too long": zip_with_a_long_link,
    ".envpack/manifest.json is over 4 MiB": lambda: tar_gz(
        large_file(".envpack/manifest.json", 32, b"[")
    ),
}
BY_THE_SUM = [
    ("unpack", "it has over 3,000,000 entries", lambda: tar_gz(repeated(header("./"), 3001))),
    (
        "validate",
        "its names take over 512 MiB",
        lambda: tar_gz(repeated(link("a", "x" * 4095), 132)),
    ),
    ("validate", "pyvenv.cfg is over 256 MiB", lambda: tar_gz(large_file("pyvenv.cfg", 257))),
    ("validate", "metadata takes over 512 MiB", lambda: tar_gz(large_file("pyvenv.cfg", 8) * 65)),
    ("validate", "imply over 1,000,000 directories", lambda: deep_files(10_000, "x/" * 100 + "x")),
    ("validate", "once unpacked, its paths take over 512 MiB", names_lengthened_by_links),
    ("validate", "its links take over 30,000,000 steps", slow_links),
    ("unpack", "its links take over 30,000,000 steps", slow_links),
]
CASES = BY_THE_SUM + [
    (command, cause, make)
    for cause, make in BY_THE_HEADER.items()
    for command in ("validate", "unpack", "repair")
]


def impose_caps() -> None:
    # Unlike RLIMIT_AS, this does not count the address space that malloc only reserves.
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))


@pytest.mark.parametrize(
    ("command", "cause", "make"), CASES, ids=[f"{command}: {cause}" for command, cause, _ in CASES]
)
def test_an_archive_past_a_limit_is_refused_and_leaves_nothing(tmp_path, command, cause, make):
    archive = tmp_path / "archive"
    archive.write_bytes(make())
    arguments = {
        "validate": ["validate", archive],
        "unpack": ["unpack", archive, tmp_path / "out"],
        "repair": ["pack", "-p", archive, "-o", tmp_path / "out.tar.gz"],
    }[command]

    result = run_envpack(*arguments, check=False, preexec_fn=impose_caps)

    assert result.returncode > 0
    assert "the archive is past a limit" in result.stderr
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == [archive]


def test_a_name_too_long_for_the_destination_is_refused_and_leaves_nothing(tmp_path):
    archive = tmp_path / "archive"
    archive.write_bytes(tar_gz(once(header(("x" * 99 + "/") * 40 + "y" * 90) + header("../a"))))

    result = run_envpack("unpack", archive, tmp_path / "out", check=False)

    assert "File name too long" in result.stderr
    assert list(tmp_path.iterdir()) == [archive]
