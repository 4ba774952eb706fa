"""`envpack pack` and `envpack validate` as functions."""

from __future__ import annotations

import os
import warnings
from typing import Iterable

from envpack._findings import EnvpackWarning, Finding, findings_of
from envpack._program import StrPath, as_options, failure, run_json

# Any true value turns these on, as in conda_pack.pack.
_PACK_SWITCHES = (
    "force",
    "zip_symlinks",
    "ignore_editable_packages",
    "ignore_missing_files",
    "slim",
    "trust",
)


def pack(
    name: str | None = None,
    prefix: StrPath | None = None,
    output: StrPath | None = None,
    format: str = "infer",
    arcroot: str = "",
    dest_prefix: StrPath | None = None,
    parcel_root: StrPath | None = None,
    parcel_name: str | None = None,
    parcel_version: str | None = None,
    parcel_distro: str | None = None,
    verbose: bool = False,
    force: bool = False,
    compress_level: int | None = None,
    n_threads: int = -1,
    zip_symlinks: bool = False,
    zip_64: bool = True,
    filters: Iterable[tuple[str, str]] | None = None,
    ignore_editable_packages: bool = False,
    ignore_missing_files: bool = False,
    *,
    alias: str | None = None,
    exclude_packages: Iterable[str] = (),
    slim: bool = False,
    compile: bool | None = None,
    include_variables: Iterable[str] = (),
    exclude_variables: Iterable[str] = (),
    python_prefix: StrPath | None = None,
    trust: bool = False,
    max_size: int | str | None = None,
    sbom: StrPath | None = None,
    target: str | None = None,
    spark: str | None = None,
    hadoop: str | None = None,
    driver_python: StrPath | None = None,
    python: str | None = None,
    glibc: str | None = None,
    arch: str | None = None,
    ignore: Iterable[str] = (),
    config: StrPath | bool = True,
) -> str:
    """Packs an environment, and returns the archive's path.

    The parameters before `*` are those of `conda_pack.pack`, and the rest are the options of
    `envpack pack`. `filters` are ("exclude" or "include", PATTERN) pairs, applied in order. With no
    name or prefix, it packs the environment that this Python runs in.

    Raises EnvpackError if nothing was written, and issues an EnvpackWarning for each warning.
    """
    values = dict(locals())
    del values["verbose"], values["filters"]
    # A default must not override the project's settings.
    values["arcroot"] = arcroot or None
    values["format"] = None if format == "infer" else format
    values["n_threads"] = None if n_threads == -1 else n_threads
    values["compile"] = bool(compile)
    values["no_compile"] = compile is not None and not compile
    values["config"] = None if isinstance(config, bool) else config
    values["no_config"] = config is False
    values["include_variable"] = values.pop("include_variables")
    values["exclude_variable"] = values.pop("exclude_variables")
    values["no_zip_64"] = not values.pop("zip_64")
    values["exclude_package"] = values.pop("exclude_packages")
    values.update({switch: bool(values[switch]) for switch in _PACK_SWITCHES})
    options = as_options(**values)
    for kind, pattern in filters or ():
        if kind not in ("exclude", "include"):
            cause = f"there is no kind named {kind!r}"
            raise failure("cannot use a filter", cause, "choose from: exclude, include")
        options += [f"--{kind}", pattern]

    report, _ = run_json("pack", *options)
    for finding in findings_of(report):
        if finding.severity == "warning":
            warnings.warn(str(finding), EnvpackWarning, stacklevel=2)
    if verbose:
        print(f"Packed {report['prefix']} into {report['output']} ({report['size']:,} bytes)")
    return str(report["output"])


def validate(
    archive: StrPath,
    *,
    run: bool = False,
    imports: Iterable[str] = (),
    target: str | None = None,
    spark: str | None = None,
    hadoop: str | None = None,
    driver_python: StrPath | None = None,
    python: str | None = None,
    glibc: str | None = None,
    arch: str | None = None,
    ignore: Iterable[str] = (),
) -> list[Finding]:
    """Returns the findings for ARCHIVE[#alias]. It will start if none has the severity "error".

    The parameters are the options of `envpack validate`; `run` executes the archive's code.
    Raises EnvpackError only if the archive could not be checked.
    """
    values = dict(locals(), run=bool(run))
    del values["archive"]
    values["import"] = values.pop("imports")
    options = as_options(**values)
    report, _ = run_json("validate", *options, "--", os.fspath(archive))
    return findings_of(report)
