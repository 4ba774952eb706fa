"""The steps of action.yml, which describes the inputs. Usage: github_action.py name|pack"""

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
from envpack._keywords import as_options  # noqa: E402
from envpack._program import run_json  # noqa: E402


def given(name: str) -> str:
    """GitHub passes an input that was left out as empty text."""
    return str(json.loads(os.environ["INPUTS"]).get(name.replace("_", "-"), ""))


def annotate(level: str, message: object) -> None:
    # On one line, no file's name can be taken for a workflow command.
    text = str(message).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=envpack::{text}")


def pack_arguments() -> list[str]:
    names = ("prefix", "name", "output", "max_size", "sbom", "upload")
    words = as_options(**{name: given(name) or None for name in names})
    words += as_options(force=True, from_file=given("from") or None)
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


def cache_directory() -> str:
    return os.environ.get("ENVPACK_CACHE_DIR") or f"{os.environ['RUNNER_TEMP']}/envpack-cache"


def append_to(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def run_text(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    )


def name_inputs() -> None:
    """A file that pins nothing has no key. The next step reports any other failure."""
    key = run_text(program(), "pack", "--print-inputs", *pack_arguments()).stdout.strip()
    append_to("GITHUB_OUTPUT", f"key={key}\ncache={cache_directory()}\n")


def compare(report: Path) -> None:
    if not Path(given("compare_with")).exists() and "://" not in given("compare_with"):
        annotate("notice", f"there is no {given('compare_with')} to compare with")
        return
    options = ["--format=markdown", "--packages-only"]
    options += as_options(max_growth=given("max_growth") or None)
    result = run_text(
        os.environ["ENVPACK"], "diff", *options, "--", given("compare_with"), str(report)
    )
    append_to("GITHUB_STEP_SUMMARY", "### Environment\n\n" + result.stdout)
    if result.returncode != 0:
        raise EnvpackError(result.stderr.strip())


def pack() -> None:
    if given("strict") not in ("true", "false"):
        raise EnvpackError("the input `strict` must be true or false")
    if given("max_growth") and not given("compare_with"):
        raise EnvpackError("the input `max-growth` needs `compare-with`")
    arguments = pack_arguments()
    if given("from"):
        os.environ["ENVPACK_CACHE_DIR"] = cache_directory()
    os.environ["ENVPACK"] = program()
    report, _ = run_json("pack", *arguments, reword=str)

    warnings = [finding for finding in findings_of(report) if finding.severity == "warning"]
    for warning in warnings:
        annotate("warning", warning)
    if warnings and given("strict") == "true":
        raise EnvpackError("there are warnings, and the input `strict` is true")

    path = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]), "envpack.json")
    path.write_text(json.dumps(report, indent=2))
    if given("compare_with"):
        compare(path)
    outputs = "archive={output}\nsha256={sha256}\nsize={size}\nuri={uri}\n".format(**report)
    append_to("GITHUB_OUTPUT", f"{outputs}report={path}\n")
    print(f"Packed {report['output']} ({report['size']:,} bytes)")


if __name__ == "__main__":
    try:
        {"name": name_inputs, "pack": pack}[sys.argv[1]]()
    except EnvpackError as error:
        annotate("error", error)
        sys.exit(1)
