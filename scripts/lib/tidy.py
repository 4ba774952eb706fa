"""Runs clang-tidy on one generated translation unit for each directory of src/ and tests/.

clang-tidy spends nearly all its time on library headers. Including a directory's sources in one
file pays that once, at the price that their file-local names must differ.

Usage: tidy.py BUILD_DIRECTORY
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
LINTED = (REPOSITORY / "src", REPOSITORY / "tests")
TAKES_A_VALUE = {"-o", "-c", "-include", "-isystem", "-MF", "-MT", "-Xclang"}
PER_FILE = {"-o", "-c", "-MD", "-MF", "-MT", "-Winvalid-pch", "-Xclang"}

Flag = tuple[str, ...]


def shared_flags(command: str) -> list[Flag]:
    """A compile command's flags, less its files and a precompiled header that only GCC reads."""
    words = iter(shlex.split(command)[1:])
    flags = [(word, next(words)) if word in TAKES_A_VALUE else (word,) for word in words]
    return [flag for flag in flags if flag[0] not in PER_FILE and "cmake_pch" not in flag[-1]]


def flags_by_directory(build: Path) -> dict[Path, dict[Path, list[Flag]]]:
    directories = defaultdict(dict)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["directory"], entry["file"]).resolve()
        if any(source.is_relative_to(top) for top in LINTED):
            directories[source.parent][source] = shared_flags(entry["command"])
    return directories


def write_unit(build: Path, directory: Path, sources: list[Path]) -> Path:
    unit = build / "tidy" / directory.relative_to(REPOSITORY) / "unity.cpp"
    unit.parent.mkdir(parents=True, exist_ok=True)
    lines = (f'#include "{path}"  // NOLINT(bugprone-suspicious-include)\n' for path in sources)
    unit.write_text("".join(lines))
    return unit


def nearest_config(directory: Path) -> Path:
    candidates = (parent / ".clang-tidy" for parent in (directory, *directory.parents))
    return next(path for path in candidates if path.exists())


def lint(build: Path, directory: Path, sources: dict[Path, list[Flag]]) -> bool:
    flags = dict.fromkeys(flag for source_flags in sources.values() for flag in source_flags)
    command = [
        *("clang-tidy", "--quiet", "--warnings-as-errors=*"),
        f"--config-file={nearest_config(directory)}",
        write_unit(build, directory, sorted(sources)),
        "--",
        *(word for flag in flags for word in flag),
        *("-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"),
    ]
    result = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    directories = flags_by_directory(build)
    if not directories:
        sys.exit(f"error: {build}/compile_commands.json names no file of src/ or tests/")
    largest_first = sorted(directories.items(), key=lambda item: -len(item[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda item: lint(build, *item), largest_first))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
