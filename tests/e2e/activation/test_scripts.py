"""Activation scripts do on the node what they would have done there."""

import json
import os
import re
import shutil

import pytest

from support.base_pythons import compile_c, system_base
from support.conda_envs import PIXI, cached_env
from support.envpack import pack, run_envpack
from support.process import require_program, run
from support.tiny_env import tiny_env, write
from support.worker import Worker

NODE = {"PATH": "/usr/bin:/bin", "USER": "worker", "TMPDIR": "/tmp"}
# Each of these ends by printing its variables.
STARTERS = {
    "program": ["./environment/bin/env", "-0"],
    "script": ["./environment/bin/wrapper"],
    "bash": ["bash", "-euc", ". ./environment/bin/activate; /usr/bin/env -0"],
    "dash": ["dash", "-euc", ". ./environment/bin/activate; /usr/bin/env -0"],
    "zsh": ["zsh", "-euc", ". ./environment/bin/activate; /usr/bin/env -0"],
    "fish": [
        "fish",
        "--no-config",
        "-c",
        "source ./environment/bin/activate.fish; /usr/bin/env -0",
    ],
}
every_starter = pytest.mark.parametrize("starter", STARTERS)


@pytest.fixture
def node(tmp_path):
    with Worker(hidden=[tmp_path]) as worker:
        yield worker


def with_script(tmp_path, script):
    prefix = tiny_env(tmp_path / "env")
    shutil.copy("/usr/bin/env", prefix / "bin")
    write(prefix / "bin/wrapper", "#!/bin/sh\nexec /usr/bin/env -0\n").chmod(0o755)
    write(prefix / "etc/conda/activate.d/mine.sh", script)
    return prefix


def land(node, prefix, *options):
    return node.localize(pack(prefix, prefix.with_name("env.tar.gz"), *options))


def variables(node, command, **outside):
    if not command[0].startswith("."):
        command = [require_program(command[0], command[0]), *command[1:]]
    result = node.run(*command, env=NODE | {"HOME": str(node.container)} | outside)
    assert result.stderr == ""
    return dict(field.split("=", 1) for field in result.stdout.split("\0")[:-1])


def scripts_left_to_the_node(root):
    return json.loads((root / ".envpack/manifest.json").read_text())["scripts"]


@every_starter
@pytest.mark.parametrize("on_node", ["", "true && :\n"], ids=["recorded", "run-on-the-node"])
def test_the_nodes_values_are_merged_replaced_or_kept(node, tmp_path, starter, on_node):
    script = """
export LD_LIBRARY_PATH="$CONDA_PREFIX/native${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export CLASSPATH="$CONDA_PREFIX/jars" JAVA_HOME="$CONDA_PREFIX/jvm" PROJ_DATA="$CONDA_PREFIX/proj"
export OPTIONS="${OPTIONS-} -ours" LEVEL=3 PATH="/opt/first:$PATH:$CONDA_PREFIX/last"
"""
    root = land(node, with_script(tmp_path, on_node + script))
    assert bool(scripts_left_to_the_node(root)) == bool(on_node)
    expected = {
        "LD_LIBRARY_PATH": (f"{root}/native", f"{root}/native:/node"),
        "CLASSPATH": (f"{root}/jars", f"{root}/jars:/node"),
        "JAVA_HOME": (f"{root}/jvm", f"{root}/jvm"),
        "PROJ_DATA": (f"{root}/proj", "/node"),
        "OPTIONS": (" -ours", "/node -ours"),
        "LEVEL": ("3", "/node"),
    }
    bare = variables(node, STARTERS[starter])
    outside = dict.fromkeys(expected, "/node") | {"ENVPACK_KEEP": "PROJ_DATA"}
    merged = variables(node, STARTERS[starter], **outside)
    assert {name: (bare[name], merged[name]) for name in expected} == expected
    assert bare["PATH"] == f"/opt/first:{root}/bin:/usr/bin:/bin:{root}/last"


@every_starter
def test_values_of_the_machine_and_the_user_are_the_nodes(node, tmp_path, starter):
    script = """export SCRATCH=/scratch/$USER/data CACHE=$TMPDIR/cache CORES=$(nproc)
export TEXT='it'"'"'s \\ "$HOME"
`true`'
"""
    land(node, with_script(tmp_path, script))
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    found = variables(node, [*one_core, *STARTERS[starter]])
    expected = [f"/scratch/{found['USER']}/data", "/tmp/cache", "1", 'it\'s \\ "$HOME"\n`true`']
    assert [found[name] for name in ("SCRATCH", "CACHE", "CORES", "TEXT")] == expected


def test_a_value_made_from_another_variable_is_the_nodes(node, tmp_path):
    land(node, with_script(tmp_path, "export SCRATCH=/scratch/$USER/data\n"))
    assert variables(node, STARTERS["program"])["SCRATCH"] == "/scratch/worker/data"


def test_the_builders_values_do_not_change_the_bytes(tmp_path):
    prefix = with_script(tmp_path, "export A=$USER B=$(date +%N) C=$RANDOM\n")
    for user in ("one", "two"):
        run_envpack(
            "pack", "-q", "-p", prefix, "-o", tmp_path / f"{user}.tar.gz", env={"USER": user}
        )
    assert (tmp_path / "one.tar.gz").read_bytes() == (tmp_path / "two.tar.gz").read_bytes()


def test_scripts_run_once_in_a_process_tree(node, tmp_path):
    land(node, with_script(tmp_path, 'echo ran >>log || :\nexport COUNT="${COUNT-}x"\n'))
    nested = [
        "./environment/bin/env",
        "/bin/sh",
        "-c",
        "./environment/bin/env ./environment/bin/wrapper",
    ]
    assert variables(node, nested)["COUNT"] == "x"
    assert (node.container / "log").read_text() == "ran\n"


def test_a_script_that_exits_on_the_node_is_one_line_and_the_program_runs(node, tmp_path):
    land(node, with_script(tmp_path, 'export A=1\nif [ "${USER-}" = worker ]; then exit 1; fi\n'))
    result = node.run("./environment/bin/env", env=NODE)
    assert "A=1" in result.stdout.splitlines()
    assert re.fullmatch("envpack: cannot activate .*\n", result.stderr)


def edited_venv(tmp_path, edit):
    prefix = system_base().make_venv(tmp_path / "env")
    script = prefix / "bin/activate"
    script.write_bytes(edit(script.read_text(), prefix).encode())
    return prefix


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_what_was_added_to_a_venvs_script_is_set(node, tmp_path, line_end):
    def edit(script, prefix):
        script = script.replace("\nexport PATH\n", "\nexport PATH\nexport MIDDLE=1\n")
        added = (
            f'export DATA="{prefix}/data"\nexport MODELS=$VIRTUAL_ENV/models\nexport OWNER=$USER'
        )
        return (script + added).replace("\n", line_end)

    root = land(node, edited_venv(tmp_path, edit))
    found = variables(node, ["./environment/bin/python", "-c", "import os; os.system('env -0')"])
    expected = ["1", f"{root}/data", f"{root}/models", "worker"]
    assert [found[name] for name in ("MIDDLE", "DATA", "MODELS", "OWNER")] == expected


def test_a_thin_venv_is_activated_and_anchored(node, tmp_path):
    prefix = edited_venv(tmp_path, lambda script, _: script + "export DATA=$VIRTUAL_ENV/data\n")
    root = land(node, prefix, "--python-prefix=/usr")
    code = "import os; print(os.environ['DATA'], os.readlink('/proc/self/fd/999'))"
    assert node.python(code) == f"{root}/data {root}"


def test_a_credential_in_a_venvs_script_stops_the_pack_until_it_is_decided(tmp_path):
    added = "export HF_TOKEN=hunter2 DATABASE=postgres://me:hunter2@db TOKENIZERS_PARALLELISM=no\n"
    prefix = edited_venv(tmp_path, lambda script, _: script + added + "export API_KEY=$KEY\n")
    output = tmp_path / "env.tar"
    result = run_envpack("pack", "-p", prefix, "-o", output, check=False)
    assert (result.returncode, output.exists()) == (1, False)
    assert "(DATABASE, HF_TOKEN)" in result.stdout + result.stderr
    assert "hunter2" not in result.stdout + result.stderr
    assert b"hunter2" not in pack(prefix, output, "--exclude=etc/envpack/*").read_bytes()
    assert b"hunter2" in pack(prefix, output, "-f", "--ignore=activation-secret").read_bytes()


def test_an_edit_among_the_conditions_of_a_venvs_script_is_refused(tmp_path):
    def edit(script, _):
        return script.replace(
            "    unset PYTHONHOME\n", "    unset PYTHONHOME\n    export HIDDEN=1\n"
        )

    output = tmp_path / "env.tar.gz"
    result = run_envpack("pack", "-p", edited_venv(tmp_path, edit), "-o", output, check=False)
    assert (result.returncode, output.exists()) == (1, False)
    assert "HIDDEN" in result.stdout + result.stderr


@pytest.mark.parametrize("yarn", [{}, {"LD_LIBRARY_PATH": "/hadoop/native"}], ids=["bare", "yarn"])
def test_python_itself_loads_from_the_activated_library_path(node, tmp_path, yarn):
    line = 'export LD_LIBRARY_PATH="$VIRTUAL_ENV/native${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"\n'
    prefix = edited_venv(tmp_path, lambda script, _: script + line)
    (prefix / "native").mkdir()
    compile_c("int answer() { return 42; }", prefix / "native/libanswer.so", "-shared")
    root = land(node, prefix)
    code = "import ctypes, os\n"
    code += "print(ctypes.CDLL('libanswer.so').answer(), os.environ['LD_LIBRARY_PATH'])"
    printed = node.run("./environment/bin/python", "-c", code, env=yarn).stdout
    assert printed == f"42 {':'.join([f'{root}/native', *yarn.values()])}\n"


PIXI_MANIFEST = """
[workspace]
name = "job"
channels = ["conda-forge"]
platforms = ["linux-64"]
[dependencies]
coreutils = "*"
[activation]
scripts = ["setup.sh"]
[activation.env]
TEXT = "it's ~ * `true`"
SHARE = "$CONDA_PREFIX/share"
MODELS = "$SHARE/models"
WINNER = "default"
[target.linux-64.activation.env]
TARGET = "linux"
[target.osx-64.activation.env]
TARGET = "macOS"
[feature.gpu.activation.env]
WINNER = "feature"
[environments]
gpu = ["gpu"]
"""


def pixi(project, *arguments):
    settings = {"PIXI_CACHE_DIR": str(project.with_name("cache")), "PIXI_NO_PROGRESS": "true"}
    return run([cached_env(PIXI) / "bin/pixi", *arguments], cwd=project, env=os.environ | settings)


def test_pixis_tables_give_what_pixi_run_gives_and_its_project_is_refused(node, tmp_path):
    project = write(tmp_path / "project/pixi.toml", PIXI_MANIFEST).parent
    write(project / "setup.sh", "export FROM_SCRIPT=yes\n")
    prefix = project / ".pixi/envs/gpu"
    listing = pixi(project, "run", "-e", "gpu", "env", "-0").stdout
    original = dict(field.split("=", 1) for field in listing.split("\0")[:-1])
    root = node.localize(pack(prefix, tmp_path / "env.tar.gz"))
    found = variables(node, STARTERS["program"])
    for name in ("TEXT", "SHARE", "MODELS", "WINNER", "TARGET", "FROM_SCRIPT"):
        assert found[name] == original[name].replace(str(prefix), str(root))

    write(project / "pixi.toml", PIXI_MANIFEST.replace("$SHARE", "$PIXI_PROJECT_ROOT"))
    result = run_envpack("pack", "-p", prefix, "-o", tmp_path / "refused.tar.gz", check=False)
    assert result.returncode == 1
    assert "MODELS in pixi.toml uses PIXI_PROJECT_ROOT" in result.stdout + result.stderr
