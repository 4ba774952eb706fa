"""The standard unpackers give back whatever tree was packed."""

import os
import random
import shutil

import pytest

from support.envpack import pack
from support.process import run
from support.tiny_env import tiny_env, write

# Around the sizes of tar's blocks and fields, and of the blocks in which files are read.
SIZES = [0, 1, 511, 512, 513, 4096, 70_000]
LARGE_SIZES = [(1 << 20) - 1, 1 << 20, 2 << 20, (2 << 20) + 1, 3 << 20]
NAME_LENGTHS = [1, 2, 8, 8, 8, 88, 89, 100, 155, 255]
NAME_BYTES = bytes(byte for byte in range(1, 256) if byte not in b"/.")


def grow(top, generator):
    directories, files, contents = [top], [], [b"twin"]
    for _ in range(80):
        alphabet = generator.choice([b"abc-_ ", NAME_BYTES])
        name = bytes(generator.choices(alphabet, k=generator.choice(NAME_LENGTHS)))
        parent = generator.choice(directories)
        path = parent / os.fsdecode(name)
        kind = generator.choice(["directory", "link", "hard link", "twin", "file", "file"])
        if os.path.lexists(path):
            continue
        if kind == "directory":
            path.mkdir(generator.choice([0o700, 0o755, 0o1777]))
            directories.append(path)
        elif kind == "link":
            path.symlink_to(os.path.relpath(generator.choice([*files, top / "gone"]), parent))
        elif kind == "hard link" and files:
            path.hardlink_to(generator.choice(files))
        else:
            if kind == "file":
                size = generator.choice(LARGE_SIZES if generator.random() < 0.05 else SIZES)
                contents.append((generator.randbytes(40_001) * (size // 40_001 + 1))[:size])
            path.write_bytes(contents[-1] if kind == "file" else generator.choice(contents))
            path.chmod(generator.choice([0o400, 0o644, 0o666, 0o700, 0o4755]))
            os.utime(path, (0, generator.randrange(-(2**31), 2**33)))
            files.append(path)


def described(top):
    def describe(path):
        if path.is_symlink():
            return path.readlink()
        return path.is_file() and (hash(path.read_bytes()), bool(path.stat().st_mode & 0o111))

    return {path.relative_to(top): describe(path) for path in top.rglob("*")}


@pytest.mark.parametrize("seed", range(20))
def test_a_random_tree_comes_back(seed, tmp_path):
    generator = random.Random(seed)
    prefix = tiny_env(tmp_path / "env")
    (prefix / "share").mkdir()
    grow(prefix / "share", generator)
    suffix = generator.choice(["tar.gz", "tar.gz", "tar", "tar.zst"])
    archive = pack(prefix, tmp_path / f"env.{suffix}", "-j", str(generator.randint(1, 4)))
    (tmp_path / "out").mkdir()
    assert run(["tar", "-xf", archive, "-C", tmp_path / "out"]).stderr == ""
    assert described(tmp_path / "out/share") == described(prefix / "share")


@pytest.mark.parametrize("suffix", ["tar.gz", "tar", "tar.zst", "tar.bz2", "tar.xz", "zip"])
def test_a_link_to_another_packages_file_works_in_every_format(suffix, tmp_path):
    prefix = tiny_env(tmp_path / "env")
    write(prefix / "bin/x86_64-conda-ld", "#!/bin/sh\necho linked\n").chmod(0o755)
    (prefix / "compiler_compat").mkdir()
    (prefix / "compiler_compat/ld").symlink_to("../bin/x86_64-conda-ld")
    write(prefix / "conda-meta/ld-1-0.json", '{"files": ["bin/x86_64-conda-ld"]}')
    write(prefix / "conda-meta/python-1-0.json", '{"files": ["compiler_compat/ld"]}')
    archive = pack(prefix, tmp_path / f"env.{suffix}")
    shutil.rmtree(prefix)
    run(["unzip", archive] if suffix == "zip" else ["tar", "-xf", archive], cwd=tmp_path)
    assert run([tmp_path / "compiler_compat/ld"]).stdout == "linked\n"
