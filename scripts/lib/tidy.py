"""Runs clang-tidy on the units that the build compiles, which is one for each directory.

Usage: tidy.py BUILD_DIRECTORY
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIG = Path(__file__).resolve().parents[2] / ".clang-tidy"


def lint(build: Path, unit: str) -> bool:
    command = [
        *("clang-tidy", "--quiet", f"--config-file={CONFIG}", f"-p={build}", unit),
        "--extra-arg=-Wno-unknown-warning-option",
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    commands = json.loads((build / "compile_commands.json").read_text())
    units = sorted({entry["file"] for entry in commands})
    if not units:
        sys.exit(f"error: {build}/compile_commands.json names no file")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda unit: lint(build, unit), units))) else 1


if __name__ == "__main__":
    sys.exit(main())
