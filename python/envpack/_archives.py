"""`envpack pack` and `envpack validate` as functions."""

from __future__ import annotations

import os
import warnings
from typing import Iterable

from envpack._findings import EnvpackWarning, Finding, findings_of
from envpack._program import StrPath, as_options, failure, run_json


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
    compile: bool = False,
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
) -> str:
    """Packs an environment, and returns the archive's path.

    The parameters before `*` are those of `conda_pack.pack`, and the rest are the options of
    `envpack pack`. `filters` are ("exclude" or "include", PATTERN) pairs, applied in order.

    Raises EnvpackError if nothing was written, and issues an EnvpackWarning for each warning.
    """
    options = as_options(
        name=name,
        prefix=prefix,
        output=output,
        format=format,
        arcroot=arcroot or None,
        dest_prefix=dest_prefix,
        parcel_root=parcel_root,
        parcel_name=parcel_name,
        parcel_version=parcel_version,
        parcel_distro=parcel_distro,
        force=bool(force),
        compress_level=compress_level,
        n_threads=n_threads,
        zip_symlinks=bool(zip_symlinks),
        no_zip_64=not zip_64,
        ignore_editable_packages=bool(ignore_editable_packages),
        ignore_missing_files=bool(ignore_missing_files),
        alias=alias,
        exclude_package=exclude_packages,
        slim=bool(slim),
        compile=bool(compile),
        python_prefix=python_prefix,
        trust=bool(trust),
        max_size=max_size,
        sbom=sbom,
        target=target,
        spark=spark,
        hadoop=hadoop,
        driver_python=driver_python,
        python=python,
        glibc=glibc,
        arch=arch,
        ignore=ignore,
    )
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
    options = as_options(
        run=bool(run),
        target=target,
        spark=spark,
        hadoop=hadoop,
        driver_python=driver_python,
        python=python,
        glibc=glibc,
        arch=arch,
        ignore=ignore,
        **{"import": imports},
    )
    report, _ = run_json("validate", *options, "--", os.fspath(archive))
    return findings_of(report)
