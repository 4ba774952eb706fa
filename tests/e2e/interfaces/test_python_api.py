"""The Python package's pack and validate, over the real program."""

import inspect
import tarfile
import zipfile
from pathlib import Path

import pytest

from support.conda_envs import CONDA_PACK, cached_env
from support.envpack import envpack_binary, pack, run_envpack
from support.process import run
from support.projects import edit
from support.python_package import envpack
from support.tiny_env import SITE, install, install_editable, tiny_env, write


@pytest.fixture(autouse=True)
def prefix(tmp_path, monkeypatch) -> Path:
    monkeypatch.setenv("ENVPACK", str(envpack_binary()))
    monkeypatch.chdir(tmp_path)
    return tiny_env(tmp_path / "analytics")


def test_pack_takes_conda_packs_parameters_in_their_order():
    code = "import conda_pack, inspect; print(*inspect.signature(conda_pack.pack).parameters)"
    theirs = run([cached_env(CONDA_PACK) / "bin/python", "-c", code]).stdout.split()
    ours = inspect.signature(envpack.pack).parameters.values()
    assert [each.name for each in ours if each.kind != each.KEYWORD_ONLY] == theirs


def test_pack_returns_the_path_of_what_the_command_would_write(prefix, capfd):
    assert envpack.pack(prefix=prefix) == "analytics.tar.gz"
    assert capfd.readouterr() == ("", "")
    assert Path("analytics.tar.gz").read_bytes() == pack(prefix, Path("cli.tar.gz")).read_bytes()


def test_pack_finds_a_name_and_returns_the_digest_filled_in(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CONDA_ENVS_PATH", str(tmp_path))
    output = envpack.pack("analytics", output="-my é {digest}.tar.gz", verbose=True)
    assert [path.name for path in tmp_path.glob("*.tar.gz")] == [output]
    assert output in capsys.readouterr().out


def test_filters_apply_in_order(prefix):
    filters = [("exclude", "etc/*"), ("exclude", "*/b.py"), ("include", "etc/a.conf")]
    with tarfile.open(envpack.pack(prefix=prefix, filters=filters)) as archive:
        assert {"etc/a.conf", f"{SITE}/b.py"} & set(archive.getnames()) == {"etc/a.conf"}


def test_level_zero_is_not_taken_for_the_default(prefix):
    output = envpack.pack(prefix=prefix, compress_level=0)
    by_command = pack(prefix, Path("cli.tar.gz"), "--compress-level", "0")
    assert Path(output).read_bytes() == by_command.read_bytes()


def test_the_format_and_its_options_reach_the_program(prefix):
    parcel = envpack.pack(
        prefix=prefix, format="parcel", parcel_name="a", parcel_version="1", parcel_distro="el9"
    )
    assert parcel == "a-1-el9.parcel"
    output = envpack.pack(prefix=prefix, format="zip", arcroot="top", zip_64=False, target="yarn")
    with zipfile.ZipFile(output) as archive:
        assert "top/bin/python" in archive.namelist()


def test_an_error_carries_the_commands_message(prefix):
    envpack.pack(prefix=prefix)
    with pytest.raises(envpack.EnvpackError) as caught:
        envpack.pack(prefix=prefix)
    said = run_envpack("pack", "-p", prefix, check=False).stderr
    assert str(caught.value).splitlines()[:2] == said.splitlines()[:2]
    assert envpack.pack(prefix=prefix, force=True) == "analytics.tar.gz"


def test_a_refused_archive_carries_its_findings(prefix):
    with pytest.raises(envpack.EnvpackError, match="did not write") as caught:
        envpack.pack(prefix=prefix, glibc="2.1")
    [code] = [finding.code for finding in caught.value.findings if finding.severity == "error"]
    assert not Path("analytics.tar.gz").exists()
    assert Path(envpack.pack(prefix=prefix, glibc="2.1", ignore=[code])).exists()


def test_a_warning_is_issued_at_the_call(prefix):
    (prefix / "etc/a.conf").unlink()
    with pytest.warns(envpack.EnvpackWarning, match=r"warning\[files-missing\]") as caught:
        envpack.pack(prefix=prefix)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"filters": [("force", "x")]}, "no kind named 'force'"),
        ({"output": ""}, "it is empty"),
        ({"output": "-"}, "standard output"),
        ({"max_size": 0}, "max_size"),
    ],
)
def test_bad_arguments_raise(prefix, arguments, message):
    with pytest.raises(envpack.EnvpackError, match=message):
        envpack.pack(prefix=prefix, **arguments)


def test_validate_returns_errors_and_does_not_raise_them(prefix):
    archive = envpack.pack(prefix=prefix, output="-env.tar.gz")
    assert [each for each in envpack.validate(archive) if each.severity != "note"] == []
    findings = envpack.validate(archive, driver_python="3.9")
    [error] = [each for each in findings if each.severity == "error"]
    assert "3.9" in error.detail
    assert error not in envpack.validate(archive, driver_python="3.9", ignore=error.code)


def test_validate_can_run_the_archive(small_archive):
    findings = envpack.validate(small_archive, run=True, imports=["ssl", "absent_module"])
    [error] = [each for each in findings if each.severity == "error"]
    assert "absent_module" in str(error)


def test_validate_raises_if_it_cannot_check():
    with pytest.raises(envpack.EnvpackError, match=r"absent\.tar\.gz"):
        envpack.validate("absent.tar.gz")


@pytest.mark.parametrize(
    ("program", "message"), [("/absent/envpack", "set ENVPACK"), ("/bin/false", "status 1")]
)
def test_a_missing_or_silent_program_is_an_error(monkeypatch, program, message):
    monkeypatch.setenv("ENVPACK", program)
    with pytest.raises(envpack.EnvpackError, match=message):
        envpack.validate("env.tar.gz")


def test_a_pair_is_uploaded_and_knows_its_parts(tmp_path):
    prefix = tiny_env(tmp_path / "pair")
    edit(tmp_path / "app", "first")
    install_editable(prefix, tmp_path / "app")
    base = envpack.pack(
        prefix=prefix,
        output=tmp_path / "base.tar.gz",
        project_output=tmp_path / "project.tar.gz",
        upload=tmp_path / "store",
    )
    assert (base, base.project) == (f"{tmp_path}/base.tar.gz", f"{tmp_path}/project.tar.gz")
    stored = sorted(path.as_uri() for path in (tmp_path / "store").iterdir())
    assert [base.uri, base.project.uri] == stored
    assert [finding for finding in envpack.validate(base) if finding.severity == "error"] == []
    assert envpack.validate(str(base))[0].fix.startswith('add project="PATH"')


def test_inspect_diff_and_unpack(tmp_path):
    prefix = tiny_env(tmp_path / "changing")
    before = envpack.pack(prefix=prefix, output=tmp_path / "before.tar.gz")
    install(prefix, "more", {"more.py": "new"})
    after = envpack.pack(prefix=prefix, output=tmp_path / "after.tar.gz")
    assert "more" in [package["name"] for package in envpack.inspect(after)["packages"]]
    assert [change["name"] for change in envpack.diff(before, after)["packages"]] == ["more"]
    root = Path(envpack.unpack(after, tmp_path / "unpacked"))
    assert (root / SITE / "more.py").read_text() == "new"


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"output": "there.tar.gz"}, "pass force=True to replace it"),
        ({"max_size": 10}, "max_size=... allows"),
        ({"n_threads": 0}, "give n_threads=... a positive number"),
        ({"output": "name.unknown"}, "pass format=..."),
    ],
)
def test_errors_name_keywords(keywords, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "there.tar.gz", "")
    with pytest.raises(envpack.EnvpackError) as caught:
        envpack.pack(prefix=tiny_env(tmp_path / "named"), **keywords)
    assert expected in str(caught.value)
    assert "--" not in str(caught.value)
