"""Names that a shell, a terminal or a parser would obey stay text."""

import json
import os
import re
import zipfile
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from support.envpack import pack, pack_report, run_envpack
from support.process import run
from support.tiny_env import tiny_env, write

SHELL = "a'b\"c$(touch ran)`touch ran`;d <e>&\\"
CONTROL = os.fsdecode(b"\n\r\x1b[2J\x07\x7f\xc2\x9b\xff\xc0")
OBEYED = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffd]")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tiny_env(tmp_path_factory.mktemp("hostile") / "env")
    write(prefix / "conda-meta/state", "{}")
    write(prefix / "share" / (SHELL + CONTROL), "x")
    write(prefix / f"conda-meta/{SHELL}{CONTROL}-1-0.json", '{"files": ["gone\\u001b[2J"]}')
    (prefix / "lib" / (SHELL + CONTROL)).symlink_to("/outside/" + CONTROL)
    return prefix.rename(prefix.with_name(SHELL + CONTROL))


@pytest.fixture(scope="module")
def archive(prefix):
    return pack(prefix, prefix.with_name(f"{SHELL}{CONTROL}.tar.gz"))


def test_no_command_prints_a_control_character_or_invalid_utf8(prefix, archive, tmp_path):
    plain = pack(tiny_env(tmp_path / "env"), tmp_path / "plain.tar")
    for args, status in [
        (("pack", "-p", prefix, "--dry-run"), 0),
        (("pack", "-p", prefix, "-o", tmp_path / f"{CONTROL}.zip", "--sbom", tmp_path / "s"), 0),
        (("pack", "-p", prefix, "--dry-run", "--exclude", CONTROL), 0),
        (("pack", "-p", prefix / CONTROL), 1),
        (("pack", "-p", prefix, "--alias", CONTROL), 2),
        (("validate", archive), 0),
        (("validate", archive, "--format", "github"), 0),
        (("inspect", archive), 0),
        (("diff", plain, archive), 0),
        ((CONTROL,), 2),
    ]:
        result = run_envpack(*args, check=False, cwd=tmp_path)
        assert result.returncode == status, (args, result.stderr)
        assert "\\x1b" in (result.stdout + result.stderr).lower(), args
        assert not OBEYED.search(result.stdout + result.stderr), args


def test_json_and_junit_parse_and_hold_the_name(prefix, archive, tmp_path):
    sbom = tmp_path / "sbom.json"
    for args in [
        ("pack", "-p", prefix, "-o", tmp_path / "a.tar", "--sbom", sbom),
        ("validate", archive),
        ("inspect", archive),
    ]:
        text = run_envpack(*args, "--json").stdout
        assert not OBEYED.search(text)
        assert json.dumps(SHELL)[1:-1] in json.dumps(json.loads(text))
    assert "touch ran" in json.dumps(json.loads(sbom.read_bytes()))
    junit = run_envpack("validate", archive, "--format", "junit").stdout
    nodes = ElementTree.fromstring(junit).iter()
    assert any(SHELL in f"{node.text} {' '.join(node.attrib.values())}" for node in nodes)


@pytest.mark.parametrize("shell", ["bash", "dash", "zsh"])
def test_activate_takes_the_alias_and_the_variables_as_text(shell, tmp_path):
    prefix = tiny_env(tmp_path / "env")
    value = SHELL + "\n\x1b[2J\n_envpack_alias=$(touch ran)\n"
    write(prefix / "conda-meta/state", json.dumps({"env_vars": {"VALUE": value, SHELL: "x"}}))
    report = pack_report(prefix, tmp_path / SHELL, "--format", "no-archive", "--alias", SHELL)
    assert any(SHELL in finding["detail"] for finding in report["findings"])
    script = 'set -eu; . "./$1/bin/activate"; printf %s "$VALUE$DATA$CONDA_PREFIX"'
    result = run([shell, "-c", script, shell, SHELL], cwd=tmp_path, env=os.environ | {"DATA": ""})
    assert result.stdout == f"{value}{tmp_path / SHELL}"
    assert not (tmp_path / "ran").exists()


def test_the_printed_options_reach_a_program_as_the_same_words(tmp_path):
    alias = "a'b$(touch${IFS}ran)`id`;&"
    args = ["pack", "-p", tiny_env(tmp_path / "env"), "-o", f"{SHELL}.tar.gz", "--alias", alias]
    summary = run_envpack(*args, cwd=tmp_path).stderr
    options = re.search(r"^ +.*?(--archives (.*\\\n)*.*)", summary, re.MULTILINE)[1]
    words = run(["bash", "-c", rf"printf '%s\n' {options}"], cwd=tmp_path).stdout.splitlines()
    assert unquote(words[1]).endswith(f"{SHELL}.tar.gz#{alias}")
    assert any(word.endswith(f"./{alias}/bin/python") for word in words)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", [SHELL, "new\nline", "é\x1b", os.fsdecode(b"\xff"), "n" * 255])
def test_in_a_zip_a_name_survives_or_is_reported(name, tmp_path):
    prefix = tiny_env(tmp_path / "env")
    write(prefix / "share/odd" / name, "x")
    output = tmp_path / "env.zip"
    result = run_envpack("pack", "--json", "-p", prefix, "-o", output, check=False)
    if not any(f["path"].startswith("share/odd/") for f in json.loads(result.stdout)["findings"]):
        with zipfile.ZipFile(output) as packed:
            assert packed.read(f"share/odd/{name}") == b"x"
