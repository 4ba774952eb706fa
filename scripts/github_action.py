"""The step of action.yml, which describes each INPUT_ variable."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY / "python"))

from envpack._findings import EnvpackError, findings_of  # noqa: E402
from envpack._program import as_options, run_json  # noqa: E402


def given(name: str) -> str:
    """GitHub passes an input that was left out as empty text."""
    return os.environ[f"INPUT_{name.upper()}"]


def annotate(level: str, message: object) -> None:
    # On one line, no file's name can be taken for a workflow command.
    text = str(message).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=envpack::{text}")


def pack_arguments() -> list[str]:
    names = ("prefix", "name", "output", "max_size", "sbom")
    words = as_options(force=True, **{name: given(name) or None for name in names})
    words += [line.strip() for line in given("options").splitlines() if line.strip()]
    # Each line of $GITHUB_OUTPUT is an output of its own.
    if any("\n" in word or "\r" in word for word in words):
        raise EnvpackError("an input other than `options` has a line break")
    return words


def program() -> str:
    if given("envpack"):
        return given("envpack")
    if subprocess.run([REPOSITORY / "scripts/build.sh"], check=False).returncode != 0:
        raise EnvpackError("cannot build envpack: name a built one in the input `envpack`")
    return str(REPOSITORY / "build/envpack")


def pack() -> None:
    if given("strict") not in ("true", "false"):
        raise EnvpackError("the input `strict` must be true or false")
    arguments = pack_arguments()
    os.environ["ENVPACK"] = program()
    report, _ = run_json("pack", *arguments)

    warnings = [finding for finding in findings_of(report) if finding.severity == "warning"]
    for warning in warnings:
        annotate("warning", warning)
    if warnings and given("strict") == "true":
        raise EnvpackError("there are warnings, and the input `strict` is true")

    path = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]), "envpack.json")
    path.write_text(json.dumps(report, indent=2))
    outputs = "archive={output}\nsha256={sha256}\nsize={size}\n".format(**report)
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
        file.write(f"{outputs}report={path}\n")
    print(f"Packed {report['output']} ({report['size']:,} bytes)")


if __name__ == "__main__":
    try:
        pack()
    except EnvpackError as error:
        annotate("error", error)
        sys.exit(1)
