"""Asking a worker whether its environment works. The checks are in jobs/probes.py."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from support.process import Arg
from support.worker import Worker

PROBES_SCRIPT = Path(__file__).resolve().parents[1] / "jobs/probes.py"

# For any Python from 3.9.
STANDARD_LIBRARY = ("certificates", "time_zones", "sysconfig_paths", "curses_terminal", "tcl")
# For any conda environment with Python, which depends on these programs' packages.
BASE_TOOLS = ("python_config", "openssl_directory", "infocmp", "tclsh")
BASIC = (*STANDARD_LIBRARY, "pip", *BASE_TOOLS)
MULTIPROCESSING = ("spawn", "forkserver")

# For the environment of rich_env.py, with the URL of its server.
PACKAGES = (
    "https_with_ssl",
    "https_with_pycurl",
    "pandas_time_zones",
    "epsg_with_pyproj",
    "epsg_with_rasterio",
    "gdal_data",
    "gdal_config",
)
NATIVE_TOOLS = (
    "openssl",
    "curl",
    "git",
    "perl",
    "perl_script",
    "file",
    "gawk",
    "bison",
    "gdalsrsinfo",
)
EVERYTHING = (*BASIC, *MULTIPROCESSING, *PACKAGES, *NATIVE_TOOLS)


def failed_probes(
    worker: Worker,
    names: Iterable[str] = BASIC,
    *,
    url: str = "",
    python: Arg = "./environment/bin/python",
    env: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Runs the probes in one process, and returns the traceback of each that failed."""
    script = worker.container / PROBES_SCRIPT.name
    shutil.copyfile(PROBES_SCRIPT, script)
    script.chmod(0o644)
    return json.loads(worker.run(python, script, url, *names, env=env).stdout)


def assert_works(worker: Worker, names: Iterable[str] = BASIC, **options) -> None:
    """Every probe must pass. `options` are those of failed_probes."""
    failures = failed_probes(worker, names, **options)
    assert not failures, "\n".join(f"--- {name}\n{text}" for name, text in failures.items())


def compiled_on_import(worker: Worker, modules: str) -> list[str]:
    """The sources that `import MODULES` has to compile, for want of valid bytecode."""
    log = worker.run("./environment/bin/python", "-v", "-c", f"import {modules}").stderr
    lead = "# code object from "
    loaded = [line.removeprefix(lead) for line in log.splitlines() if line.startswith(lead)]
    assert loaded, f"python -v named no code object:\n{log}"
    return [path for path in loaded if not path.endswith(".pyc'")]
