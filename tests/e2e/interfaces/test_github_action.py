"""The steps of action.yml, given the variables that a runner would give it."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support.demo_wheel import write_wheel
from support.envpack import REPOSITORY, envpack_binary
from support.process import Completed, run
from support.tiny_env import install, tiny_env, write
from support.worker import NOBODY, large_scratch

ACTION = (REPOSITORY / "action.yml").read_text()


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_env(tmp_path / "env")


def run_action(
    step: str = "pack", home: Path = REPOSITORY, options_of_run: dict | None = None, **given: str
) -> tuple[Completed, dict[str, str]]:
    """Returns the step's result and its outputs."""
    inputs = dict(re.findall(r'(?m)^  (\w+):\n.*\n    default: "?([^"\n]*)', ACTION))
    inputs |= {"prefix": "env", "envpack": str(envpack_binary())}
    inputs |= {name.replace("_", "-"): value for name, value in given.items()}
    assert all(f"\n  {name}:\n" in ACTION for name in inputs)
    outputs = write(Path("outputs").absolute(), "")
    outputs.chmod(0o666)
    variables = {
        "INPUTS": json.dumps(inputs),
        "PATH": os.defpath,
        "HOME": str(outputs.parent),
        "GITHUB_ACTION_PATH": str(home),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_STEP_SUMMARY": str(outputs.with_name("summary")),
        "RUNNER_TEMP": str(outputs.parent),
    }
    [script] = re.findall(rf"run: (.* {step})\n", ACTION)
    result = run(["bash", "-c", script], env=variables, check=False, **(options_of_run or {}))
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


def test_the_summary_lists_what_has_changed_and_growth_can_fail_the_step():
    earlier = run_action()[1]["report"]
    install(Path("env"), "more", {"more.py": os.urandom(5000).hex()})
    assert run_action(compare_with="absent.json")[0].returncode == 0
    assert run_action(compare_with=earlier, max_growth="1MB")[0].returncode == 0
    assert "| <code>more</code> | added |" in Path("summary").read_text()
    result, outputs = run_action(compare_with=earlier, max_growth="1kB")
    assert (result.returncode, outputs, "grown too much" in result.stdout) == (1, {}, True)


def test_a_user_who_is_not_root_packs_from_a_lock_and_then_from_the_cache(monkeypatch):
    with large_scratch() as home:
        monkeypatch.chdir(home)
        home.chmod(0o777)
        for name in ("python", "scripts"):
            shutil.copytree(REPOSITORY / name, home / "action" / name)
        wheel = write_wheel(home, "tool", "1.0", {"tool.py": b""})
        write(home / "requirements.txt", f"--no-index\n--find-links {home}\ntool==1.0\n")
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        inputs = {"from": "requirements.txt", "prefix": "", "output": "env-{inputs}.tar.gz"}
        inputs["envpack"] = str(shutil.copy(envpack_binary(), home))
        named = run_action("name", home / "action", user, **inputs)[1]
        result, first = run_action("pack", home / "action", user, **inputs)
        assert first.get("archive") == f"env-{named['key']}.tar.gz", result.stdout + result.stderr

        # Another runner has only what actions/cache restores.
        for path in (wheel, Path(first["archive"])):
            path.unlink()
        shutil.copytree(Path(named["cache"]).rename("saved"), named["cache"])
        run(["chmod", "-R", "a+rwX", named["cache"]])
        assert run_action("pack", home / "action", user, **inputs)[1]["sha256"] == first["sha256"]
