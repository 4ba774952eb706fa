"""Archives written entry by entry, so that a test can make what no sane tool would."""

from __future__ import annotations

import gzip
import io
import stat
import tarfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass

_TIME = 1_700_000_000


@dataclass(frozen=True)
class Member:
    content: bytes = b""  # for a link, its target
    mode: int = 0o644
    type: bytes = tarfile.REGTYPE


Members = Mapping[str, Member]


def program(content: bytes, mode: int = 0o755) -> Member:
    return Member(content, mode)


def directory(mode: int = 0o755) -> Member:
    return Member(b"", mode, tarfile.DIRTYPE)


def link(target: str) -> Member:
    return Member(target.encode(), 0o777, tarfile.SYMTYPE)


def hard_link(target: str) -> Member:
    return Member(target.encode(), 0o755, tarfile.LNKTYPE)


def under(top: str, members: Members) -> Members:
    return {f"{top}/{name}": member for name, member in members.items()}


def without(members: Members, *beginnings: str) -> Members:
    return {name: member for name, member in members.items() if not name.startswith(beginnings)}


def tar(members: Members) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, member in members.items():
            info = tarfile.TarInfo(name)
            info.type, info.mode, info.mtime = member.type, member.mode, _TIME
            if info.isfile():
                info.size = len(member.content)
            else:
                info.linkname = member.content.decode()
            archive.addfile(info, io.BytesIO(member.content))
    return output.getvalue()


def tar_gz(members: Members) -> bytes:
    return gzip.compress(tar(members), compresslevel=1)


class _Pipe(io.BytesIO):
    """zipfile writes data descriptors when it cannot seek."""

    def seek(self, *_: int) -> int:
        raise io.UnsupportedOperation


def zip_of(
    members: Members,
    *,
    method: int = zipfile.ZIP_DEFLATED,
    streamed: bool = False,
    zip64: bool = False,
    unix: bool = True,
) -> bytes:
    kinds = {tarfile.DIRTYPE: stat.S_IFDIR, tarfile.SYMTYPE: stat.S_IFLNK}
    output = _Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, member in members.items():
            info = zipfile.ZipInfo(name + "/" * (member.type == tarfile.DIRTYPE))
            info.compress_type, info.create_system = method, 3 if unix else 0
            info.external_attr = (kinds.get(member.type, stat.S_IFREG) | member.mode) << 16
            with archive.open(info, "w", force_zip64=zip64) as entry:
                entry.write(member.content)
    return output.getvalue()
