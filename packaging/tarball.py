"""Makes the relocatable tarball from conda environments in which envpack is installed.

conda-forge's libraries already find one another relative to themselves, and need only glibc 2.17,
so they are shipped byte for byte.
"""

import argparse
import gzip
import json
import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

GLIBC = {"ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "librt"}
START_OF_2000 = 946684800
NOTICE = """\
The files that envpack ships from other projects are conda-forge's builds, unmodified
except for the RPATH of patchelf.
Each directory here holds one package's licence, and the recipe that names its source code.
libgcc and libstdcxx hold only their exception to the GPL, whose text is patchelf/COPYING.

"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    build: str
    licence: str
    files: tuple[str, ...]
    prefix: Path
    # In the package cache. An installed file would hold the path of this machine's environment.
    directory: Path


def read_packages(prefixes: list[Path]) -> dict[str, Package]:
    packages = {}
    for prefix in prefixes:
        for path in sorted(prefix.glob("conda-meta/*.json")):
            record = json.loads(path.read_text())
            package = Package(
                *(record[key] for key in ("name", "version", "build", "license")),
                tuple(record["files"]),
                prefix,
                Path(record["extracted_package_dir"]),
            )
            packages.setdefault(package.name, package)
    return packages


def copy_with_libraries(
    paths: list[str], packages: dict[str, Package], root: Path
) -> dict[str, Package]:
    """Copies programs and all that they load, except glibc. Returns the packages drawn on."""
    owners = {file: package for package in packages.values() for file in package.files}
    patchelf = packages["patchelf"].prefix / "bin/patchelf"
    used = {}
    pending = list(paths)
    while pending:
        path = pending.pop()
        if (root / path).exists():
            continue
        if path not in owners:
            raise SystemExit(f"error: {path} is needed, and no package has it")
        owner = used[owners[path].name] = owners[path]
        copy(owner.directory / path, root / path)
        needed = subprocess.check_output([patchelf, "--print-needed", root / path], text=True)
        pending += [f"lib/{name}" for name in needed.split() if name.split(".")[0] not in GLIBC]
    # conda-forge's patchelf has an absolute RPATH.
    subprocess.check_call(
        [patchelf, "--force-rpath", "--set-rpath", "$ORIGIN/../lib", root / "bin/patchelf"]
    )
    return used


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def write_licences(packages: list[Package], directory: Path) -> None:
    lines = []
    for package in packages:
        licences = list(package.directory.glob("info/licenses/**/*"))
        licences += package.directory.glob("share/licenses/**/*")
        licences = [path for path in licences if path.is_file()]
        if not licences:
            raise SystemExit(f"error: the package {package.name} has no licence text")
        for path in licences:
            copy(path, directory / package.name / path.name)
        shutil.copytree(package.directory / "info/recipe", directory / package.name / "recipe")
        lines.append(f"{package.name} {package.version} {package.build}: {package.licence}\n")
    (directory / "README").write_text(NOTICE + "".join(sorted(lines)))


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = START_OF_2000
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True, help="a directory")
    parser.add_argument(
        "--prefix", type=Path, action="append", required=True, help="earlier ones are preferred"
    )
    parser.add_argument("compiled_in", nargs="*", help="packages whose licence alone is shipped")
    arguments = parser.parse_args()

    packages = read_packages(arguments.prefix)
    envpack = packages["envpack"]
    name = f"envpack-{envpack.version}-linux-x86_64"
    output = arguments.output / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        used = copy_with_libraries(["bin/envpack", "bin/patchelf"], packages, root)
        del used["envpack"]
        shutil.copytree(envpack.directory / "share", root / "share")
        compiled_in = [packages[name] for name in arguments.compiled_in]
        write_licences([*used.values(), *compiled_in], root / "share/licenses")
        with (
            gzip.GzipFile(output, "wb", compresslevel=6, mtime=0) as stream,
            tarfile.open(fileobj=stream, mode="w") as tar,
        ):
            tar.add(root, name, filter=anonymous)
    print(output)


if __name__ == "__main__":
    main()
