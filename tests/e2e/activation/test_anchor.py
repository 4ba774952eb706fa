"""Every supported Python opens the anchor and hands it on."""

import re

import pytest

from support.pythons import PYTHON3, VERSIONS, landed, shared_worker

every_python = pytest.mark.parametrize("version", VERSIONS)

# OpenSSL has the path of its bundle compiled in.
BUNDLE = """
import os, ssl
os.chdir("/")
path = ssl.get_default_verify_paths().openssl_cafile
print(os.path.realpath(path) if os.path.exists(path) else "missing")
"""
# So has ncurses, of its database. infocmp names the file that it read.
NATIVE_CHILD = """
import subprocess, sys
print(subprocess.check_output(sys.argv[1:] + ["xterm"], cwd="/").decode().splitlines()[0])
"""
RUN = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"


def bundle_of(env):
    return str((env.root / "ssl/cert.pem").resolve())


def after(setup, env, code, *args):
    script = f'{setup}; exec "$@"'
    return shared_worker().run("/bin/bash", "-c", script, "bash", env.python, "-c", code, *args)


def read_through_anchor(env, output):
    return re.search(rf"file: /proc/self/fd/{env.anchor}/+share/terminfo", output)


@every_python
def test_compiled_in_paths_lead_to_the_root(version):
    env = landed(version)
    assert env.output(BUNDLE) == bundle_of(env)


@every_python
def test_isolated_mode_is_anchored(version):
    env = landed(version)
    flags = ("-Es",) if version == "2.7" else ("-I",)
    assert env.output(BUNDLE, flags=flags) == bundle_of(env)


@every_python
def test_python_without_site_is_anchored(version):
    env = landed(version)
    assert env.output(BUNDLE, flags=("-S",)) == bundle_of(env)


@every_python
def test_closing_every_descriptor_leaves_the_anchor(version):
    env = landed(version)
    assert env.output("import os; os.closerange(3, 4096)" + BUNDLE) == bundle_of(env)


@every_python
def test_a_descriptor_that_the_program_puts_there_is_its_own(version):
    env = landed(version)
    code = """
import os, subprocess, sys
number = int(sys.argv[1])
os.dup2(os.open("/dev/null", os.O_RDONLY), number)
subprocess.check_call(["/bin/readlink", "/proc/self/fd/%d" % number], close_fds=False)
os.close(number)
print(os.path.lexists("/proc/self/fd/%d" % number))
"""
    assert env.output(code, str(env.anchor)) == "/dev/null\nFalse"


@every_python
def test_python_that_is_started_through_the_anchor_knows_its_real_paths(version):
    env = landed(version)
    code = "import sys; print(sys.executable); print(sys.prefix); print('/proc/' in repr(sys.path))"
    through_a_shell = ["/bin/sh", "-c", 'exec "$0" "$@"', f"/proc/self/fd/{env.anchor}/bin/python"]
    executable, *rest = env.output(RUN, *through_a_shell, "-c", code).splitlines()
    assert [executable, *rest] == [f"{env.root}/bin/python", str(env.root), "False"]


@every_python
def test_popen_is_the_standard_librarys_own(version):
    code = "import subprocess; print(subprocess.Popen.__init__.__module__)"
    assert landed(version).output(code) == "subprocess"


@every_python
@pytest.mark.parametrize("flags", [(), ("-E",)], ids=["plain", "E"])
def test_the_users_site_packages_are_never_read(version, flags):
    env, home = landed(version), shared_worker().container / f"home-{version}-{len(flags)}"
    site = home / ".local/lib" / (env.root / "bin/python").resolve().name / "site-packages"
    site.mkdir(parents=True)
    (site / "from_home.py").write_text("")
    (site / "from_home.pth").write_text("import sys; sys.stdout.write('read')\n")
    code = "import os, sys; print([path for path in sys.path if '.local' in path])\n"
    code += "print(os.environ.get('PYTHONUSERBASE'))"
    assert env.output(code, flags=flags, env={"HOME": str(home)}) == "[]\nNone"


@every_python
def test_the_hook_runs_before_every_other_path_file(version):
    root = landed(version).root
    (site,) = {path.resolve() for path in root.glob("lib/python*/site-packages")}
    first = min(site.glob("*.pth"))
    assert first.read_text().startswith("import _envpack_hook")
    # From 3.15, a .start file of the same name would turn that line off and run later itself.
    assert not first.with_suffix(".start").exists()
    assert min(site.glob("*.start")).read_text() == "_envpack_hook:start\n"


@every_python
def test_a_variable_turns_the_hook_off(version):
    code = BUNDLE + "print(os.environ.get('CONDA_PREFIX'))"
    assert landed(version).output(code, env={"ENVPACK_NO_HOOK": "1"}) == "missing\nNone"


@every_python
def test_a_descriptor_in_use_is_kept_and_reported_in_one_line(version):
    env = landed(version)
    code = """
import os
for fd in range(900, 1100):
    if os.path.exists("/proc/self/fd/%d" % fd):
        print("%d %s" % (fd, os.readlink("/proc/self/fd/%d" % fd)))
"""
    result = after(f"exec {env.anchor}</dev/null", env, code)
    assert result.stdout == f"{env.anchor} /dev/null\n"
    assert re.fullmatch(rf"envpack: .* descriptor {env.anchor} is in use.*\n", result.stderr)


@every_python
def test_a_low_soft_limit_is_anchored_and_left_as_it_was(version):
    env = landed(version)
    limit = "import resource; print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])"
    result = after("ulimit -Sn 64", env, BUNDLE + NATIVE_CHILD + limit, "infocmp")
    bundle, child, soft = result.stdout.splitlines()
    assert (bundle, soft, result.stderr) == (bundle_of(env), "64", "")
    assert read_through_anchor(env, child)


@every_python
def test_a_low_hard_limit_is_reported_in_one_line(version):
    result = after("ulimit -n 64", landed(version), "print('started')")
    assert result.stdout == "started\n"
    assert re.fullmatch(
        r"envpack: .* hard limit on open files does not allow descriptor \d+\n", result.stderr
    )


@every_python
def test_a_native_child_keeps_the_anchor(version):
    env = landed(version)
    assert read_through_anchor(env, env.output(NATIVE_CHILD, "infocmp"))


@pytest.mark.parametrize("version", PYTHON3)
def test_a_child_gets_the_anchor_and_only_the_descriptors_that_were_asked_for(version):
    env = landed(version)
    code = """
import os, subprocess
os.dup2(1, 50), os.dup2(1, 51)
ls = ["/bin/ls", "-m", "/proc/self/fd"]
subprocess.run(ls)
subprocess.run(ls, pass_fds=[50])
subprocess.run(ls, close_fds=False)
subprocess.Popen(ls, -1, None, None, None, None, None, True).wait()
os.system("ls -m /proc/self/fd")
"""
    seen = [{int(fd) for fd in line.split(",")} for line in env.output(code).splitlines()]
    others = [set(), {50}, {50, 51}, set(), {50, 51}]
    assert seen == [{0, 1, 2, 3, env.anchor} | more for more in others]


@every_python
def test_start_up_imports_little(version):
    code = "import sys; print(' '.join(sys.modules))"
    env = landed(version)
    without = env.output(code, env={"ENVPACK_NO_HOOK": "1"})
    assert set(env.output(code).split()) - set(without.split()) == set()


@every_python
def test_no_source_is_compiled(version):
    log = landed(version).run("import json, ssl, subprocess", flags=("-v",)).stderr
    if version == "2.7":
        assert re.search(r"import _envpack_hook # precompiled", log)
        assert re.findall(r"import \S+ # from .*", log) == []
    else:
        assert re.search(r"code object from .*_envpack_hook.*\.pyc", log)
        assert re.findall(r"code object from .*\.py'?$", log, re.MULTILINE) == []


@every_python
def test_one_environment_runs_another(version):
    outer, inner = landed(version), landed("3.9" if version == "3.12" else "3.12")
    assert outer.output(RUN, inner.python, "-c", BUNDLE) == bundle_of(inner)
    assert inner.output(RUN, outer.python, "-c", BUNDLE) == bundle_of(outer)


def test_the_outer_environments_tools_work_from_the_inner():
    outer = landed("3.12")
    inner = landed("3.9")
    output = outer.output(RUN, inner.python, "-c", NATIVE_CHILD, outer.root / "bin/infocmp")
    assert read_through_anchor(outer, output)


@pytest.mark.parametrize("version", ["2.7", "newest"])
def test_two_copies_of_an_environment_keep_their_own_roots(version):
    outer, inner = landed(version), landed(version, "-copy")
    code = "import subprocess, sys; subprocess.check_call(sys.argv[1:])" + BUNDLE
    output = outer.output(code, inner.python, "-c", BUNDLE)
    assert output.splitlines() == [bundle_of(inner), bundle_of(outer)]


@pytest.mark.parametrize("version", PYTHON3)
@pytest.mark.parametrize("options", [[], ["--system-site-packages"]], ids=["alone", "system"])
def test_a_venv_on_top_is_anchored_and_keeps_its_sitecustomize(version, options):
    env, worker = landed(version), shared_worker()
    venv = worker.container / f"venv-{version}-{len(options)}"
    worker.run(env.python, "-m", "venv", "--without-pip", *options, venv)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "sitecustomize.py").write_text("print('customized')")
    code = BUNDLE + NATIVE_CHILD + "print(os.environ['PATH'].split(':')[0])"
    result = worker.run(venv / "bin/python", "-c", code, "infocmp")
    customized, bundle, child, first = result.stdout.splitlines()
    assert (customized, bundle, first) == ("customized", bundle_of(env), f"{venv}/bin")
    assert read_through_anchor(env, child)
    assert result.stderr == ""


@pytest.mark.parametrize("version", PYTHON3)
def test_a_venv_on_top_is_found_through_path(version):
    env, worker = landed(version), shared_worker()
    venv = worker.container / f"venv-{version}-on-path"
    worker.run(env.python, "-m", "venv", "--without-pip", venv)
    command = ["python", "-c", "import sys; print(sys.prefix)"]
    assert worker.run(*command, env={"PATH": f"{venv}/bin"}).stdout == f"{venv}\n"


@every_python
def test_python_finds_itself_under_a_made_up_name(version):
    env = landed(version)
    script = 'exec -a made-up "$0" -c "import sys; print(sys.executable)"'
    python = env.root / "bin/python"
    assert shared_worker().run("/bin/bash", "-c", script, python).stdout == f"{python}\n"


def test_the_standard_library_may_be_on_the_path_under_two_names():
    env, twin = landed("3.12"), shared_worker().container / "stdlib"
    twin.symlink_to(env.root / "lib/python3.12")
    assert env.output(BUNDLE, env={"PYTHONPATH": str(twin)}) == bundle_of(env)
