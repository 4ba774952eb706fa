"""Programs and libraries of every layout and CPU get the runtime, or are reported."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.base_pythons import compile_c
from support.envpack import pack, pack_report, problems, run_envpack
from support.process import require_program, run
from support.self_contained import host_files
from support.tiny_env import write
from support.worker import Worker

# Prints a file whose path is compiled in, and a variable.
SHOW = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
char ballast[BALLAST] = {1};
int show(void) {
  char line[64] = "missing";
  FILE* file = fopen(PREFIX "/share/data", "r");
  if (file) fgets(line, sizeof line, file);
  return printf("%s %s\n", line, getenv("SETTING")) < 0;
}
int main(void) {
  for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
  return show();
}
"""
LOAD = r"""
#include <dlfcn.h>
int main(int count, char** words) {
  return ((int (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "show"))();
}
"""
LAYOUTS = {
    "pie": [],
    "fixed-address": ["-no-pie"],
    "no-notes": ["-Wl,--build-id=none"],
    "no-spare-tags": ["-Wl,--spare-dynamic-tags=0"],
    "gold": ["-fuse-ld=gold"],
    "read-only-tables": ["-Wl,-z,now,-z,relro"],
    "runpath": ["-Wl,-rpath,/nonexistent,--enable-new-dtags"],
    "stripped": ["-s"],
}


@pytest.fixture
def prefix(tmp_path):
    prefix = write(tmp_path / "a-long-enough-name/conda-meta/history", "").parents[1]
    write(prefix / "conda-meta/state", json.dumps({"env_vars": {"SETTING": "set"}}))
    write(prefix / "share/data", "found")
    for name in ("bin", "lib"):
        (prefix / name).mkdir()
    return prefix


@pytest.fixture
def node(prefix):
    with Worker(hidden=[prefix]) as worker:
        yield worker


def build(prefix, path, *options, ballast=1, compiler="gcc"):
    command = [require_program(compiler, "gcc-" + compiler.removesuffix("-gcc")), "-w", "-xc", "-"]
    run(
        [*command, f'-DPREFIX="{prefix}"', f"-DBALLAST={ballast}", *options, "-o", prefix / path],
        input=SHOW,
    )
    return prefix / path


@pytest.mark.parametrize("ballast", [1, 3 << 20], ids=["small", "large"])
def test_every_layout_of_program_and_library_works(prefix, node, tmp_path, ballast):
    for name, options in LAYOUTS.items():
        build(prefix, f"bin/{name}", *options, ballast=ballast)
        build(prefix, f"lib/lib{name}.so", *options, "-shared", "-fPIC", ballast=ballast)
    archive = pack(prefix, tmp_path / "env.tar.gz")
    root = node.localize(archive)
    loader = compile_c(LOAD, node.container / "load")
    loader.chmod(0o755)
    for name in LAYOUTS:
        assert node.run(f"./environment/bin/{name}").stdout == "found set\n", name
        assert node.run(loader, f"./environment/lib/lib{name}.so").stdout == "found set\n", name
        for path in (f"bin/{name}", f"lib/lib{name}.so"):
            assert run(["readelf", "--all", root / path]).stderr == ""
    assert [finding["code"] for finding in problems(archive)] == ["no-interpreter"]
    assert pack(archive, tmp_path / "again.tar.gz").read_bytes() == archive.read_bytes()


def test_the_copies_in_a_zip_find_the_runtime_even_after_a_repair(prefix, node, tmp_path):
    (prefix / "libexec/deep").mkdir(parents=True)
    build(prefix, "libexec/deep/show")
    (prefix / "bin/show").symlink_to("../libexec/deep/show")
    build(prefix, "bin/first")
    for number, source in enumerate([prefix, pack(prefix, tmp_path / "env.tar.gz")]):
        root = node.new_cache_entry()
        run(
            [
                require_program("unzip", "unzip"),
                "-q",
                pack(source, tmp_path / f"{number}.zip"),
                "-d",
                root,
            ]
        )
        assert node.run(root / "bin/show").stdout == "found set\n"


def test_a_program_with_a_sanitizer_still_starts(prefix, node, tmp_path):
    build(prefix, "bin/show", "-fsanitize=address")
    node.localize(pack(prefix, tmp_path / "env.tar.gz", "--ignore=missing-library"))
    fixed_addresses = [require_program("setarch", "util-linux"), "-R"]
    result = node.run(
        *fixed_addresses, "./environment/bin/show", env={"ASAN_OPTIONS": "detect_leaks=0"}
    )
    assert (result.stdout, result.stderr) == ("found set\n", "")


def test_what_cannot_take_the_runtime_is_named(prefix, tmp_path):
    build(prefix, "bin/dynamic")
    build(prefix, "bin/static", "-static")
    build(prefix, "bin/static-pie", "-static-pie")
    with build(prefix, "bin/with-payload").open("ab") as program:
        program.write(b"payload")
    compile_c("int main() {}", prefix / "bin/static-and-harmless", "-static")
    report = pack_report(prefix, tmp_path / "env.tar.gz")
    for findings in (report["findings"], problems(tmp_path / "env.tar.gz")):
        named = {finding["path"] for finding in findings if finding["code"] == "not-anchored"}
        assert named == {"bin/static", "bin/static-pie", "bin/with-payload"}


@pytest.mark.parametrize(("cpu", "triple"), [("aarch64", "aarch64"), ("ppc64le", "powerpc64le")])
def test_another_cpu_works_under_qemu(prefix, node, tmp_path, cpu, triple):
    compiler = f"{triple}-linux-gnu-gcc"
    build(prefix, "bin/show", compiler=compiler)
    build(prefix, "lib/libshow.so", "-shared", "-fPIC", compiler=compiler)
    run([compiler, "-xc", "-", "-o", node.container / "load"], input=LOAD)
    (node.container / "load").chmod(0o755)
    node.localize(pack(prefix, tmp_path / "env.tar.gz"))
    qemu = [
        require_program(f"qemu-{cpu}-static", "qemu-user-static"),
        "-L",
        f"/usr/{triple}-linux-gnu",
    ]
    assert node.run(*qemu, "./environment/bin/show").stdout == "found set\n"
    assert node.run(*qemu, "./load", "./environment/lib/libshow.so").stdout == "found set\n"


def test_a_cpu_that_this_build_lacks_is_refused_by_name(prefix, tmp_path):
    program = bytearray(build(prefix, "bin/show").read_bytes())
    program[18:20] = (243).to_bytes(2, "little")  # e_machine
    (prefix / "bin/show").write_bytes(program)
    result = run_envpack("pack", "-p", prefix, "-o", tmp_path / "env.tar.gz", check=False)
    assert result.returncode == 1
    assert "built without it for riscv64" in result.stdout + result.stderr


def test_the_runtime_asks_for_no_symbol_version_and_only_for_glibc(prefix, node, tmp_path):
    build(prefix, "bin/show")
    library = node.localize(pack(prefix, tmp_path / "env.tar.gz")) / "lib/libenvpack.so"
    assert "No version information" in run(["readelf", "-V", library]).stdout
    needed = re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "-d", library]).stdout)
    assert needed == ["libdl.so.2", "libc.so.6"]


def test_a_program_still_runs_without_the_runtimes_settings(prefix, node, tmp_path):
    build(prefix, "bin/show")
    shutil.rmtree(node.localize(pack(prefix, tmp_path / "env.tar.gz")) / ".envpack")
    result = node.run("./environment/bin/show")
    assert (result.stdout, result.stderr.count("\n")) == ("missing (null)\n", 1)


def test_adding_a_package_changes_no_other_file(prefix, tmp_path):
    def digests(name):
        archive = pack(prefix, tmp_path / name)
        return set(run(["tar", "-xOf", archive, ".envpack/digests"]).stdout.splitlines())

    build(prefix, "bin/show")
    before = digests("before.tar.gz")
    record = {"name": "new", "version": "1", "files": ["share/new/file"]}
    write(prefix / "conda-meta/new-1-0.json", json.dumps(record))
    write(prefix / "share/new/file", "")
    assert [line.split()[1] for line in before - digests("after.tar.gz")] == [
        ".envpack/manifest.json"
    ]


def test_a_venv_of_copies_on_a_shared_python_loads_the_archives_library(shared_base, tmp_path):
    prefix = shared_base.make_venv(tmp_path / "env")
    with Worker(hidden=[prefix, *shared_base.files, *host_files()]) as worker:
        root = worker.localize(pack(prefix, tmp_path / "env.tar.gz"))
        worker.run("./environment/bin/python", "-m", "venv", "--copies", "--without-pip", "top")
        maps = worker.run(
            "top/bin/python", "-c", "import ssl; print(open('/proc/self/maps').read())"
        )
    libraries = {Path(word).parent for word in maps.stdout.split() if "libpython" in word}
    assert libraries == {root / "lib"}
