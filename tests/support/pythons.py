"""Every supported Python, packed once with scripts and activation variables, on one worker."""

from __future__ import annotations

import atexit
import functools
import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.conda_envs import SMALL, Recipe, cached_env
from support.envpack import pack
from support.process import Arg, Completed, run
from support.worker import Worker

RECIPES = {
    "2.7": Recipe("python2", ("python=2.7",)),
    "3.6": Recipe("python3.6", ("python=3.6",)),
    "3.9": Recipe("python3.9", ("python=3.9",)),
    "3.12": SMALL,
    "newest": Recipe("python-newest", ("python>=3.14",)),
}
VERSIONS = list(RECIPES)
PYTHON3 = VERSIONS[1:]

AWKWARD = 'it\'s "quoted"\n$(touch ran) `touch ran` $HOME \\n \\ * é ;\n'

_ACTIVATE_D = """
set -a
FROM_SCRIPT="$CONDA_PREFIX/share"
CACHE="$HOME/cache"
CATALOG="file://$CONDA_PREFIX/catalog"
COPIED=$AWKWARD
SETTING=ours
PATH="$CONDA_PREFIX/tools:$PATH"
PYTHONPATH="$CONDA_PREFIX/modules"
"""
_SCRIPTS = {
    "documented": '\n"""The docstring."""\nfrom __future__ import division\nprint(__doc__)\n',
    "latin": '\n# coding: latin-1\nprint(ord(u"\xe9"))\n',
    "flagged": " -E\nimport sys\nprint(sys.flags.ignore_environment)\n",
    "arguments": (
        "\nimport json, os, sys\n"
        "print(json.dumps([os.path.realpath(sys.prefix)] + sys.argv[1:]))\nsys.exit(7)\n"
    ),
}


@dataclass(frozen=True)
class Landed:
    """An archive on the shared worker. Its root has a space in it."""

    archive: Path
    root: Path
    alias: str

    @property
    def python(self) -> str:
        return f"./{self.alias}/bin/python"

    @property
    def anchor(self) -> int:
        return json.loads((self.root / ".envpack/manifest.json").read_text())["anchor"]

    def run(self, code: str, *args: Arg, flags: tuple[str, ...] = (), **options) -> Completed:
        return shared_worker().run(self.python, *flags, "-c", code, *args, **options)

    def output(self, code: str, *args: Arg, **options) -> str:
        """What the code prints, stripped. It must succeed with nothing on standard error."""
        result = self.run(code, *args, **options)
        assert result.stderr == ""
        return result.stdout.strip()


@functools.cache
def shared_worker() -> Worker:
    worker = Worker(hidden=[_build_directory()])
    atexit.register(worker.__exit__)
    return worker


@functools.cache
def landed(version: str, copy: str = "") -> Landed:
    """Each `copy` is the same archive at another root."""
    archive, alias = _archive(version), f"env-{version}{copy}"
    return Landed(archive, shared_worker().localize(archive, alias), alias)


@functools.cache
def _build_directory() -> Path:
    directory = Path(tempfile.mkdtemp(prefix="envpack-pythons-"))
    atexit.register(shutil.rmtree, directory)
    return directory


@functools.cache
def _archive(version: str) -> Path:
    source, prefix = cached_env(RECIPES[version]), _build_directory() / version
    if run(["cp", "-al", source, prefix], check=False).returncode != 0:  # another file system
        run(["cp", "-aT", "--remove-destination", source, prefix])
    only_here = f"ONLY_{version.replace('.', '_')}"
    state = {"DECLARED": f"{prefix}/data", "AWKWARD": AWKWARD, "EMPTY": "", only_here: "1"}
    _add(prefix / "conda-meta/state", json.dumps({"env_vars": state}))
    _add(prefix / "etc/conda/activate.d/test.sh", _ACTIVATE_D)
    _add(prefix / "modules/from_activation.py", "")
    _add(prefix / "etc/paths.conf", f"data={prefix}/data\nboth={prefix}/a:{prefix}/b\n")
    (prefix / "etc/twin.conf").hardlink_to(prefix / "etc/paths.conf")
    for name, rest in _SCRIPTS.items():
        _add(prefix / "bin" / name, f"#!{prefix}/bin/python{rest}")
    unused = ("include/*", "share/man/*", "*.a")
    output = shared_worker().new_cache_entry() / f"python {version}.tar.gz"
    pack(prefix, output, "--compress-level=0", *(f"--exclude={pattern}" for pattern in unused))
    output.chmod(0o644)
    return output


def _add(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # It may be a hard link into the cached environment.
    path.write_text(text, encoding="latin-1")
    path.chmod(0o755)
