"""Nothing private leaves the machine, and envpack asks where it cannot tell."""

import hashlib
import json
import os
import shutil
import tarfile

import pytest

from support.base_pythons import system_base
from support.envpack import pack, packed_files, problems, refusal, run_envpack
from support.process import require_program, run
from support.tiny_env import SITE, install, install_editable, tiny_env, write

SECRET = "s3cr3t-value"
SCRIPT = "etc/conda/activate.d/mine.sh"
STATE = "conda-meta/state"


@pytest.fixture
def prefix(tmp_path):
    return tiny_env(tmp_path / "env")


def holders(files: dict[str, bytes]) -> list[str]:
    return [path for path, content in files.items() if SECRET.encode() in content]


def state(**variables: str) -> str:
    return json.dumps({"env_vars": variables})


def git(project, *arguments):
    run([require_program("git", "git"), "-C", project, *arguments])


SETTERS = [
    (STATE, state(MINE=f"postgresql://me:{SECRET}@db/a", OTHER="kept")),
    (STATE, state(MINE=f"https://host/a?token={SECRET}", OTHER="kept")),
    ("etc/conda/env_vars.d/a.json", json.dumps({"MINE": f"Password={SECRET}", "OTHER": "kept"})),
    (SCRIPT, f"export OTHER=kept MINE='https://me:{SECRET}@host'\r\n"),
    (SCRIPT, f'MINE="https://me:{SECRET}@host"\nexport MINE OTHER=kept COPY="$MINE"\n'),
    (SCRIPT, f'if [ -d /tmp ]; then export OTHER=kept MINE="https://me:{SECRET}@host"; fi\n'),
]


@pytest.mark.parametrize(("path", "text"), SETTERS)
def test_a_credential_stops_the_pack_and_each_answer_works(prefix, path, text):
    write(prefix / path, text)
    [finding] = refusal(prefix)
    assert (finding["code"], finding["path"]) == ("activation-secret", path)
    assert "MINE" in finding["detail"]
    assert (
        SECRET
        not in json.dumps(finding)
        + run_envpack("pack", "-p", prefix, "--dry-run", check=False).stderr
    )

    without = packed_files(prefix, "--exclude-variable", "MINE")
    assert holders(without) == []
    assert "OTHER" in json.loads(without[".envpack/manifest.json"])["sets"]
    assert holders(packed_files(prefix, "--include-variable", finding["detail"])) != []
    assert holders(packed_files(prefix, "--exclude", path)) == []


def test_a_credential_in_another_shells_script_counts_too(prefix):
    write(prefix / "etc/conda/activate.d/mine.fish", f"set -gx API_TOKEN {SECRET}\n")
    assert [finding["detail"] for finding in refusal(prefix)] == ["API_TOKEN"]
    assert holders(packed_files(prefix, "--exclude-variable", "*_TOKEN")) == []


def owned_script(prefix, text):
    listed = {"_path": SCRIPT, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    write(prefix / "conda-meta/tool-1-0.json", json.dumps({"paths_data": {"paths": [listed]}}))
    return write(prefix / SCRIPT, text)


def test_a_packages_own_script_stops_nothing_until_it_is_edited(prefix):
    script = owned_script(prefix, "export LICENSE_KEY=public\n")
    assert b"LICENSE_KEY" in packed_files(prefix)[".envpack/activation"]
    write(script, f"export LICENSE_KEY={SECRET}\n")
    assert [finding["detail"] for finding in refusal(prefix)] == ["LICENSE_KEY"]


def test_an_excluded_package_sets_nothing(prefix):
    owned_script(prefix, f"export VALUE={SECRET}\n")
    assert holders(packed_files(prefix, "--exclude-package", "tool")) == []


@pytest.mark.parametrize("how", [("--exclude", SCRIPT), ("--exclude-variable", "VALUE")])
def test_repacking_an_archive_can_take_a_value_out(prefix, tmp_path, how):
    write(prefix / SCRIPT, f"export VALUE={SECRET}\n")
    assert holders(packed_files(pack(prefix, tmp_path / "first.tar.gz"), *how)) == []


@pytest.mark.parametrize("owned", [False, True])
def test_a_file_that_a_script_sources_is_not_read_into_the_archive(prefix, tmp_path, owned):
    text = f". {write(tmp_path / 'private.sh', f'export VALUE={SECRET}')}\n"
    (owned_script(prefix, text) if owned else write(prefix / SCRIPT, text))
    assert holders(packed_files(prefix)) == []


def test_nor_is_a_script_that_is_a_link_to_one(prefix, tmp_path):
    (prefix / SCRIPT).parent.mkdir(parents=True)
    (prefix / SCRIPT).symlink_to(write(tmp_path / "private.sh", f"export VALUE={SECRET}"))
    assert [finding["code"] for finding in refusal(prefix)] == ["link-outside"]
    archive = pack(prefix, tmp_path / "env.tar", "--ignore", "link-outside")
    assert SECRET.encode() not in archive.read_bytes()


def test_dry_run_and_inspect_list_the_names_alone(prefix, tmp_path):
    write(prefix / SCRIPT, f"export CORES=$(nproc) VALUE={SECRET}\n")
    archive = pack(prefix, tmp_path / "env.tar.gz")
    listed = "It sets:\n  CONDA_PREFIX CORES DATA PATH VALUE\n"
    assert listed in run_envpack("pack", "-p", prefix, "--dry-run").stderr
    assert listed in run_envpack("inspect", archive).stdout


PRIVATE = [
    ".git/config",
    ".envrc",
    ".env.local",
    ".aws/credentials",
    "app/prod.env",
    "etc/pip.conf",
]


def test_private_files_stay_out_anywhere_unless_a_package_installed_them(prefix, tmp_path):
    for path in [*PRIVATE, f"{SITE}/b/.netrc"]:
        write(prefix / path, f"https://me:{SECRET}@host\n")
    install(prefix, "c", {"c/templates/.env": "EXAMPLE=1"})
    with tarfile.open(tmp_path / "theirs.tar.gz", "w:gz") as tar:
        tar.add(prefix, ".")
    assert "credentials" in [finding["code"] for finding in problems(tmp_path / "theirs.tar.gz")]
    for source in (prefix, tmp_path / "theirs.tar.gz"):
        files = packed_files(source, "--include", "*")
        assert holders(files) == []
        assert f"{SITE}/c/templates/.env" in files
    assert holders(packed_files(prefix, "--include", ".aws/*")) == [".aws/credentials"]


def test_a_venv_made_in_the_project_itself(tmp_path):
    project = system_base().make_venv(tmp_path / "project")
    git(project, "init")
    for path in [*PRIVATE[1:], ".git/notes", "keys/a.pem"]:
        write(project / path, SECRET)
    write(project / ".gitignore", "bin/\nlib*\npyvenv.cfg\nkeys/\n")
    write(project / "job.py", "")
    assert [finding["path"] for finding in refusal(project, "--no-compile")] == ["keys/a.pem"]
    files = packed_files(project, "--exclude", "keys/", "--no-compile")
    assert holders(files) == []
    assert "job.py" in files


@pytest.fixture
def project(prefix, tmp_path):
    folder = tmp_path / "app"
    write(folder / ".gitignore", "*.pem\n*.so\n*.log\n_version.py\nlocal.py\n")
    for name in ("__init__.py", "data.csv", "fast.so", "_version.py"):
        write(folder / "src/app" / name, "")
    for name in ("key.pem", "run.log", ".hidden", "a.py~"):
        write(folder / "src/app" / name, SECRET)
    install_editable(prefix, folder)
    return folder


@pytest.mark.parametrize("has_repository", [True, False])
def test_a_git_ignored_file_stops_the_pack_and_each_answer_works(prefix, project, has_repository):
    if has_repository:
        git(project, "init")
    key = f"{SITE}/app/key.pem"
    [finding] = refusal(prefix)
    assert (finding["code"], finding["path"]) == ("git-ignored", key)
    assert finding["fix"] == f"leave it out with --exclude {key}, or pack it with --include {key}"

    files = packed_files(prefix, "--exclude", key)
    assert holders(files) == []
    assert {f"{SITE}/app/{name}" for name in ("data.csv", "fast.so", "_version.py")} <= set(files)
    assert holders(packed_files(prefix, "--include", key)) == [key]


def test_a_file_that_git_tracks_is_packed_whatever_its_name(prefix, project):
    git(project, "init")
    git(project, "add", "--force", "src/app/key.pem", "src/app/.hidden")
    assert holders(packed_files(prefix)) == [f"{SITE}/app/.hidden", f"{SITE}/app/key.pem"]


def test_an_outer_repository_that_ignores_the_whole_project_has_no_say(prefix, project, tmp_path):
    git(tmp_path, "init")
    write(tmp_path / ".gitignore", "*\n")
    assert [finding["path"] for finding in refusal(prefix)] == [f"{SITE}/app/key.pem"]


@pytest.mark.usefixtures("project")
def test_without_git_all_but_code_is_in_doubt(prefix):
    doubted = [finding["path"] for finding in refusal(prefix, env=os.environ | {"PATH": "/none"})]
    assert doubted == [f"{SITE}/app/data.csv", f"{SITE}/app/key.pem"]


def test_a_link_in_the_package_is_judged_by_its_target(prefix, project):
    shutil.move(project / "src/app/key.pem", project)
    (project / "src/app/settings").symlink_to(write(project / ".env", SECRET))
    assert holders(packed_files(prefix)) == []
    (project / "src/app/certificate").symlink_to("../../key.pem")
    assert [finding["path"] for finding in refusal(prefix)] == [f"{SITE}/app/certificate"]


def test_an_excluded_editable_package_leaves_nothing(prefix, project):
    write(project / "src/app/__init__.py", SECRET)
    files = packed_files(prefix, "--exclude-package", "App")
    assert [path for path in files if "app" in path] == []


def test_an_excluded_package_takes_what_was_put_among_its_files(prefix):
    install(prefix, "c", {"c/__init__.py": ""})
    write(prefix / SITE / "c/downloaded.json", SECRET)
    write(prefix / SITE / "d-1.egg-info/top_level.txt", "d\n")
    write(prefix / SITE / "d/__init__.py", SECRET)
    assert holders(packed_files(prefix, "--exclude-package", "c,d")) == []


def test_an_excluded_source_takes_the_bytecode_beside_it(prefix):
    for name in ("mine.py", "mine.pyc"):
        write(prefix / SITE / name, SECRET)
    assert holders(packed_files(prefix, "--exclude", "*/mine.py")) == []
