"""The reference page, the man page and the completions agree with --help."""

import os
import re
from pathlib import Path

import pytest

from support.envpack import REPOSITORY, run_envpack
from support.process import require_program, run

OPTION = re.compile(r"(?<![\w-])--?[a-z][\w-]*")


def help_of(*command: str) -> str:
    return run_envpack(*command, "--help").stdout


def words_of(help_text: str) -> list[str]:
    """CLI11's releases differ in spacing, wrapping, the case of headings, and the usage line."""
    text = re.sub(r"(?m)^(Usage: )?envpack .*\[OPTIONS\].*$", "", help_text)
    text = re.sub(r"(?m)^\S.*:$", lambda heading: heading[0].lower(), text)
    return re.findall(r"[^\s,]+", text)


@pytest.fixture(scope="module")
def helps() -> dict[str, str]:
    listing = re.split(r"(?im)^subcommands:$", help_of())[1]
    return {command: help_of(command) for command in re.findall(r"(?m)^  (\w+)", listing)}


@pytest.fixture(scope="module")
def options(helps) -> dict[str, set[str]]:
    """Each command's long options."""
    found = {
        command: set(re.findall(r"(?m)^ {2,10}(?:-\w, *)?(--[\w-]+)", text))
        for command, text in helps.items()
    }
    assert {"--prefix", "--no-zip-64", "--ignore"} < found["pack"]
    return found


def saved_manual(form: str, path: Path) -> Path:
    path.write_text(run_envpack("manual", form).stdout)
    return path


def test_the_reference_page_says_what_help_says(helps):
    page = (REPOSITORY / "docs/reference.md").read_text()
    sections = dict(re.findall(r"(?ms)^## (\w+)\n\n```text\n(.*?)^```", page))
    remedy = "run: envpack manual markdown > docs/reference.md"
    assert list(sections) == list(helps), remedy
    for command, text in helps.items():
        assert words_of(sections[command]) == words_of(text), remedy


def test_the_reference_page_holds_the_current_tables():
    page = (REPOSITORY / "docs/reference.md").read_text().partition("\n## Formats\n")[2]
    assert "| tar.zst | tzst | 0 to 19 | 3 | no |" in page
    assert page == run_envpack("manual", "markdown").stdout.partition("\n## Formats\n")[2]


def test_every_link_in_the_manual_leads_to_a_page_and_heading():
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")]:
        for target, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page} links to {target}"
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text()) if heading else []
            anchors = [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
            assert not heading or heading in anchors, f"{page} links to {target}#{heading}"


def test_each_help_opens_with_examples_whose_options_exist(helps):
    for text in (help_of(), *helps.values()):
        heading, *examples = text.lstrip().partition("\n\n")[0].splitlines()
        assert heading == "Examples:"
        assert examples
        for example in examples:
            command, arguments = re.search(r"envpack (\w+)(.*?)( -- | \| |$)", example).group(1, 2)
            assert text in (helps[command], help_of())
            described = OPTION.findall(helps[command].partition("[OPTIONS]")[2])
            assert set(OPTION.findall(arguments)) <= set(described), example


def test_the_man_page_renders_every_option(options, tmp_path):
    page = saved_manual("man", tmp_path / "envpack.1")
    variables = {"PATH": os.defpath, "LC_ALL": "C", "MANWIDTH": "200"}
    result = run([require_program("man", "man-db"), "--warnings", "-l", page], env=variables)
    assert result.stderr == ""
    _, *parts = re.split(r"(?m)^ENVPACK (\w+)$", result.stdout)
    sections = dict(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))
    for command, names in options.items():
        assert names <= set(OPTION.findall(sections[command]))


# Each loads the file in its first argument, and prints what it offers for the line in its second.
COMPLETERS = {
    "bash": """
        source "$1"
        read -ra COMP_WORDS <<<"$2"
        [[ $2 != *' ' ]] || COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        $(complete -p envpack | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        printf '%s\\n' "${COMPREPLY[@]}"
    """,
    # zsh completes only on a terminal, so these two print what its own would be given.
    "zsh": """
        _describe() { print -rl -- ${${(P)2}%%:*} }
        _arguments() { print -rl -- ${${@#\\*}%%\\[*} }
        fpath=(${1:h}) && autoload _envpack
        words=("${(@s: :)2}") && CURRENT=$#words
        _envpack
    """,
    "fish": "source $argv[1]; complete -C $argv[2] | string replace -r '\\t.*' ''",
}


@pytest.mark.parametrize("shell", COMPLETERS)
def test_the_completions_offer_every_command_and_option(options, tmp_path, shell):
    script = saved_manual(shell, tmp_path / "_envpack")
    start = [require_program(shell, shell), "-c", COMPLETERS[shell]]
    start += [script] if shell == "fish" else [shell, script]
    variables = {"PATH": os.defpath, "HOME": str(tmp_path)}
    # Without this directory, fish starts making completions from every man page.
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)

    def offered(line: str) -> set[str]:
        result = run([*start, line], env=variables, cwd=tmp_path)
        assert result.stderr == ""
        return set(result.stdout.split())

    assert set(options) <= offered("envpack ")
    for command, names in options.items():
        assert {word for word in offered(f"envpack {command} --") if word[:2] == "--"} == names
