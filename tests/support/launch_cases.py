"""Small archives, sound and broken. None says what it should do: the real unpackers decide."""

from __future__ import annotations

import bz2
import gzip
import lzma
import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from support.base_pythons import compile_c
from support.handmade import (
    Member,
    Members,
    directory,
    hard_link,
    link,
    program,
    tar,
    tar_gz,
    under,
    without,
    zip_of,
)

_LIBRARY = "libpython3.11.so.1.0"
_EXE = "bin/python3.11"
_PYTHON = "bin/python"


@dataclass(frozen=True)
class Parts:
    """Only the cases about the standard library need a real Python, which is large."""

    env: Members  # as conda lays it out, around a C program that loads a library
    flat: Members  # the same with no links
    real: Members
    other_loader: bytes


def build_parts(scratch: Path, conda_prefix: Path) -> Parts:
    source = '#include <stdio.h>\nint run(void) { return puts("started") < 0; }\n'
    library = compile_c(source, scratch / _LIBRARY, "-shared", "-fPIC", f"-Wl,-soname,{_LIBRARY}")

    def main(*options: str) -> bytes:
        source = "int run(void);\nint main(void) { return run(); }\n"
        rpath = "-Wl,-rpath,$ORIGIN/../lib"
        return compile_c(source, scratch / "main", library, rpath, *options).read_bytes()

    env = {
        "bin": directory(),
        _EXE: program(main()),
        _PYTHON: link("python3.11"),
        "lib": directory(),
        f"lib/{_LIBRARY}": program(library.read_bytes()),
        "lib/python3.11/os.py": Member(b"import sys\n"),
        "lib/python3.11/encodings/__init__.py": Member(b"import codecs\n"),
    }
    python = (conda_prefix / _PYTHON).resolve()
    real = {f"bin/{python.name}": program(python.read_bytes()), _PYTHON: link(python.name)}
    for name in ("__init__", "aliases", "utf_8", "ascii", "../os"):
        path = os.path.normpath(f"lib/{python.name}/encodings/{name}.py")
        real[path] = Member((conda_prefix / path).read_bytes())
    real[f"lib/{python.name}/lib-dynload"] = directory()
    loader = "-Wl,--dynamic-linker=/nix/store/0-glibc/lib/ld-linux-x86-64.so.2"
    return Parts(env, {**env, _PYTHON: env[_EXE]}, real, main(loader))


@dataclass(frozen=True)
class Case:
    name: str  # of the file
    make: Callable[[Parts], bytes]
    python: str = "./environment/bin/python"
    # It fails on the tests' node, but not on every node, so a warning must predict it.
    depends_on_node: bool = False
    # An unpacker may not notice, so it must be an error whatever happens.
    damaged: bool = False


def _changed(changes: Members, write: Callable[[Members], bytes] = tar_gz):
    return lambda parts: write({**parts.env, **changes})


def _script(first_line: bytes):
    return _changed({_PYTHON: program(first_line + b'\nexec "${0%/*}/python3.11" "$@"\n')})


def _with_mode(members: Members, name: str, mode: int) -> Members:
    return {**members, name: program(members[name].content, mode)}


def _library_behind_link(parts: Parts) -> Members:
    name = f"lib/{_LIBRARY}"
    return {**parts.flat, f"{name}.0": parts.env[name], name: link(f"{_LIBRARY}.0")}


def _bin_behind_link(parts: Parts) -> Members:
    return {**without(parts.env, "bin"), "tools/python": parts.env[_EXE], "bin": link("tools")}


def _wrong_checksum(parts: Parts) -> bytes:
    whole = tar_gz(parts.env)
    return whole[:-8] + bytes([whole[-8] ^ 1]) + whole[-7:]


def _no_end_marker(parts: Parts) -> bytes:
    entries = tar(parts.env).rstrip(b"\0")
    return gzip.compress(entries + bytes(-len(entries) % 512))


_LATE_CHILD = {"share": directory(0o555), "etc": directory(), "share/late": Member(b"x")}
_STALE_HOME = {"pyvenv.cfg": Member(b"home = /build/machine/bin\n")}

CASES = [
    Case("sound.tar.gz", _changed({})),
    Case("sound.tgz", _changed({})),
    Case("capitals.TAR.GZ", _changed({})),
    Case("dot.tar.gz", lambda p: tar_gz({".": directory(), **under(".", p.env)})),
    Case("real.tar.gz", lambda p: tar_gz(p.real)),
    Case("no-stdlib.tar.gz", lambda p: tar_gz(without(p.real, "lib"))),
    Case("stale-home.tar.gz", lambda p: tar_gz({**without(p.real, "lib"), **_STALE_HOME})),
    Case("nested.tar.gz", lambda p: tar_gz(under("env", p.env))),
    Case("known-nest.tar.gz", lambda p: tar_gz(under("env", p.env)), "environment/env/bin/python"),
    Case("other-alias.tar.gz", _changed({}), "./env/bin/python"),
    Case("only-python3.tar.gz", lambda p: tar_gz({**without(p.env, "bin"), _EXE: p.env[_EXE]})),
    Case("no-python.tar.gz", lambda p: tar_gz(without(p.env, "bin"))),
    Case("dangling.tar.gz", _changed({_PYTHON: link("python3.12")})),
    Case("venv.tar.gz", _changed({_PYTHON: link("/build/machine/bin/python")})),
    Case("loop.tar.gz", _changed({_EXE: link("python")})),
    Case("python-is-directory.tar.gz", _changed({_PYTHON: directory()})),
    Case("bin-is-file.tar.gz", lambda p: tar_gz({**without(p.env, "bin"), "bin": Member(b"x")})),
    Case("bin-is-link.tar.gz", lambda p: tar_gz(_bin_behind_link(p))),
    Case("no-execute-bit.tar.gz", lambda p: tar_gz(_with_mode(p.env, _EXE, 0o644))),
    Case("closed-bin.tar.gz", _changed({"bin": directory(0o644)})),
    Case("hard-link.tar.gz", _changed({_PYTHON: hard_link(_EXE)})),
    Case("early-hard-link.tar.gz", lambda p: tar_gz({"first": hard_link(_EXE), **p.env})),
    Case("read-only.tar.gz", _changed({"share": directory(0o555), "share/x": Member(b"x")})),
    Case("late-child.tar.gz", _changed(_LATE_CHILD)),
    Case("wrapper.tar.gz", _script(b"#!/bin/sh")),
    Case("crlf.tar.gz", _script(b"#!/bin/sh\r")),
    Case("lost-shell.tar.gz", _script(b"#!/build/machine/bin/sh")),
    Case("other-loader.tar.gz", lambda p: tar_gz({**p.env, _EXE: program(p.other_loader)})),
    Case("wrong-checksum.tar.gz", _wrong_checksum, damaged=True),
    Case("no-end-marker.tar.gz", _no_end_marker, damaged=True),
    Case("cut-short.tar.gz", lambda p: tar_gz(p.env)[:2000], damaged=True),
    Case("env.tar.xz", lambda p: lzma.compress(tar(p.env))),
    Case("env.tar.bz2", lambda p: bz2.compress(tar(p.env))),
    Case("zip-inside.tar.gz", lambda p: zip_of(p.flat)),
    Case("tar-inside.tar.gz", lambda p: tar(p.env)),
    Case("gzip-inside.zip", _changed({})),
    Case("gzip-inside.tar", _changed({})),
    Case("links.tar", _changed({}, tar)),
    Case("flat.tar", lambda p: tar(p.flat)),
    Case("dot.tar", lambda p: tar({".": directory(), **under(".", p.flat)})),
    Case("flat.zip", lambda p: zip_of(p.flat)),
    Case("flat.jar", lambda p: zip_of(p.flat)),
    Case("links.zip", _changed({}, zip_of)),
    Case("links.jar", _changed({}, zip_of)),
    Case("library-link.zip", lambda p: zip_of(_library_behind_link(p))),
    Case("bin-is-link.zip", lambda p: zip_of(_bin_behind_link(p))),
    Case("spare-link.zip", lambda p: zip_of({**p.flat, "bin/python3": link("python")})),
    Case("nested.zip", lambda p: zip_of(under("env", p.flat))),
    Case("made-on-dos.zip", lambda p: zip_of(p.flat, unix=False)),
    Case("no-execute-bit.zip", lambda p: zip_of(_with_mode(p.flat, _PYTHON, 0o644))),
    Case("streamed.zip", lambda p: zip_of(p.flat, streamed=True)),
    Case("stored.zip", lambda p: zip_of(p.flat, method=zipfile.ZIP_STORED)),
    Case("stored-streamed.zip", lambda p: zip_of(p.flat, method=zipfile.ZIP_STORED, streamed=True)),
    Case("zip64-streamed.zip", lambda p: zip_of(p.flat, streamed=True, zip64=True)),
    Case(
        "zip64-files.zip",
        lambda p: zip_of({_PYTHON: p.env[_EXE], **p.flat}, streamed=True, zip64=True),
    ),
    Case("greek.zip", lambda p: zip_of({**p.flat, "bin/πthon": Member()}), depends_on_node=True),
]
if os.geteuid() == 0:  # Only then does the worker run as another user than the one who unpacks.
    CASES.append(
        Case(
            "private.tar.gz", lambda p: tar_gz(_with_mode(p.env, _EXE, 0o700)), depends_on_node=True
        )
    )
