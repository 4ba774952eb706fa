"""Writes this directory's real path into the environment, in place of the anchor.

Packed programs do not need this. It lets any other program use the environment's files. Run it
again after moving the directory, or if it was interrupted. `--prefix PATH` writes that path
instead.
"""

import os
import re
import shutil
import sys

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Tuple

UNSAFE_IN_PREFIX = b""
ANCHOR = 0
ANCHOR_PATH = ("/proc/self/fd/%d" % ANCHOR).encode()


def unquote(text):
    # type: (bytes) -> bytes
    return re.sub(b"%(..)", lambda match: bytes(bytearray([int(match.group(1), 16)])), text)


class Span:
    """One line of .envpack/anchors: a C string in a binary, or a whole text file."""

    def __init__(self, fields):
        # type: (List[bytes]) -> None
        self.offset, self.length, self.capacity = (int(field) for field in fields[:3])
        self.sites = [(int(at), int(width)) for at, width in (f.split(b":") for f in fields[3:])]

    def spell(self, root, width):
        # type: (bytes, int) -> bytes
        return root.ljust(width, b"/") if self.capacity else root

    def fits(self, root):
        # type: (bytes) -> bool
        growth = sum(len(self.spell(root, width)) - width for _, width in self.sites)
        return not self.capacity or self.length + growth <= self.capacity

    def pieces_around(self, root, data):
        # type: (bytes, bytes) -> Optional[Tuple[List[bytes], int]]
        """The bytes between the sites, and where they end, if the span now names `root`."""
        pieces = []
        at, packed_at = self.offset, 0
        for offset, width in self.sites:
            pieces.append(data[at : at + offset - packed_at])
            at += offset - packed_at
            if not data.startswith(self.spell(root, width), at):
                return None
            at, packed_at = at + len(self.spell(root, width)), offset + width
        end = at + self.length - packed_at
        pieces.append(data[at:end])
        if self.capacity:
            whole = b"\0" not in data[self.offset : end]
            whole = whole and not data[end : self.offset + self.capacity].strip(b"\0")
        else:
            whole = end == len(data)
        return (pieces, end) if whole else None

    def rewrite(self, data, earlier_roots, root):
        # type: (bytes, List[bytes], bytes) -> Tuple[int, int, bytes]
        for earlier in earlier_roots:
            found = self.pieces_around(earlier, data)
            if found:
                break
        else:
            raise ValueError("it has changed since it was packed")
        pieces, end = found
        text = pieces[0]
        for (_, width), piece in zip(self.sites, pieces[1:]):
            text += self.spell(root, width) + piece
        if not self.capacity:
            return self.offset, end, text
        return self.offset, self.offset + self.capacity, text.ljust(self.capacity, b"\0")


def replace_file(path, data, temporary):
    # type: (bytes, bytes, bytes) -> None
    """A new file takes the name, so other hard links keep their content and nothing is torn."""
    if os.path.lexists(temporary):
        os.unlink(temporary)  # An interrupted run may have left it read-only.
    with open(temporary, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if os.path.exists(path):
        shutil.copymode(path, temporary)
    os.rename(temporary, path)


def rewrite_file(path, spans, earlier_roots, root, temporary):
    # type: (bytes, List[Span], List[bytes], bytes, bytes) -> None
    with open(path, "rb") as file:
        data = file.read()
    result = bytearray(data)
    for span in spans:
        start, end, text = span.rewrite(data, earlier_roots, root)
        result[start:end] = text
    if result != data:
        replace_file(path, bytes(result), temporary)


def main(arguments):
    # type: (List[bytes]) -> int
    here = os.path.dirname(os.path.dirname(os.path.realpath(arguments[0])))
    root = here
    if len(arguments) == 3 and arguments[1] == b"--prefix":
        root = os.path.abspath(arguments[2])
    elif len(arguments) > 1:
        sys.stdout.write(__doc__ or "")
        return 0 if arguments[1] in (b"-h", b"--help") else 2
    if re.search(b"[\0-\x1f\x7f" + re.escape(UNSAFE_IN_PREFIX) + b"]", root):
        raise ValueError("%r has a character that would break the files it is written into" % root)

    import fcntl

    files = {}  # type: Dict[bytes, List[Span]]
    with open(here + b"/.envpack/anchors", "rb") as records:
        try:
            fcntl.flock(os.dup(records.fileno()), fcntl.LOCK_EX)  # Held until we exit.
        except EnvironmentError:
            pass  # NFS locks only files that are open for writing.
        for fields in (line.split() for line in records):
            files.setdefault(unquote(fields[0]), []).append(Span(fields[1:]))

    # The root is noted before any file names it, so that a later run can recognise every file.
    roots_path, temporary = here + b"/.envpack/roots", here + b"/.envpack/rewriting"
    roots = [ANCHOR_PATH]
    if os.path.exists(roots_path):
        with open(roots_path, "rb") as file:
            roots = file.read().splitlines()
    roots = [root] + [earlier for earlier in roots if earlier != root]
    replace_file(roots_path, b"\n".join(roots) + b"\n", temporary)

    status = 0
    for name, spans in sorted(files.items()):
        try:
            # The anchor works in packed programs. An earlier root does not work at all.
            fits = all(span.fits(root) for span in spans)
            path = os.path.join(here, name)
            rewrite_file(path, spans, roots, root if fits else ANCHOR_PATH, temporary)
            problem = "" if fits else "on the anchor: the path is too long for this binary"
        except (ValueError, EnvironmentError) as error:
            problem = "as it is: %s" % error
        if problem:
            sys.stderr.write("conda-unpack: left %s %s\n" % (repr(name).lstrip("b"), problem))
            status = 1
    return status


if __name__ == "__main__":
    encode = getattr(os, "fsencode", str)  # type: Any
    try:
        sys.exit(main([encode(argument) for argument in sys.argv]))
    except (ValueError, EnvironmentError) as failure:
        sys.exit("conda-unpack: %s" % failure)
