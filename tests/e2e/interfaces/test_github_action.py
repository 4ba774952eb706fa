"""The step of action.yml, given the variables that a runner would give it."""

import hashlib
import json
import os
import re
from pathlib import Path

import pytest

from support.envpack import REPOSITORY, envpack_binary
from support.process import Completed, run
from support.tiny_env import tiny_env

ACTION = (REPOSITORY / "action.yml").read_text()


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_env(tmp_path / "env")


def run_action(**given: str) -> tuple[Completed, dict[str, str]]:
    """Returns the step's result and its outputs."""
    inputs = dict(re.findall(r'(?m)^  (\w+):\n.*\n    default: "?([^"\n]*)', ACTION))
    inputs |= {"prefix": "env", "envpack": str(envpack_binary())}
    inputs |= {name.replace("_", "-"): value for name, value in given.items()}
    outputs = Path("outputs").absolute()
    outputs.write_text("")
    variables = {
        variable: inputs.get(name, "")
        for variable, name in re.findall(r"(\w+): \$\{\{ inputs\.([\w-]+) \}\}", ACTION)
    }
    variables |= {
        "PATH": os.defpath,
        "GITHUB_ACTION_PATH": str(REPOSITORY),
        "GITHUB_OUTPUT": str(outputs),
        "RUNNER_TEMP": str(outputs.parent),
    }
    [script] = re.findall(r"run: (.*)", ACTION)
    result = run(["bash", "-c", script], env=variables, check=False)
    return result, dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def test_the_outputs_describe_the_archive():
    result, outputs = run_action(sbom="sbom.json", options="--exclude\n etc/*\n\n--slim\n")
    assert result.returncode == 0, result.stdout
    assert set(outputs) == set(re.findall(r"steps\.pack\.outputs\.(\w+)", ACTION))
    content = Path(outputs["archive"]).read_bytes()
    assert outputs["sha256"] == hashlib.sha256(content).hexdigest()
    assert outputs["size"] == str(len(content))
    assert json.loads(Path(outputs["report"]).read_text())["output"] == outputs["archive"]
    assert json.loads(Path("sbom.json").read_text())["bomFormat"] == "CycloneDX"


def test_an_unchanged_environment_keeps_its_name():
    assert run_action()[1]["archive"] == run_action()[1]["archive"]


def test_an_input_stays_text():
    name = "a b $(touch ran) `touch ran`;'\".tar.gz"
    result, outputs = run_action(output=name)
    assert (result.returncode, outputs["archive"]) == (0, name)
    assert Path(name).is_file()
    assert not Path("ran").exists()


def test_a_warning_is_an_annotation_and_fails_only_a_strict_step():
    Path("env/etc/a.conf").unlink()
    for strict, status in (("false", 0), ("true", 1)):
        result, _ = run_action(strict=strict)
        assert (result.returncode, "::warning " in result.stdout) == (status, True)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"max_size": "1kB"}, "max-size"),
        ({"options": "--target=yarn\n--glibc=2.1"}, "did not write"),
        ({"strict": "yes"}, "true or false"),
        ({"output": "a\nb.tar.gz"}, "line break"),
    ],
)
def test_a_failure_sets_no_output(inputs, message):
    result, outputs = run_action(**inputs)
    assert (result.returncode, outputs) == (1, {})
    [annotation] = result.stdout.splitlines()
    assert annotation.startswith("::error ")
    assert message in annotation
