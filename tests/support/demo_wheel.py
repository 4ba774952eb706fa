"""A wheel built on the spot, with a console script and extensions that need outside libraries."""

from __future__ import annotations

import base64
import hashlib
import tempfile
import zipfile
import zlib
from pathlib import Path

from support.base_pythons import Base, compile_c, system_base
from support.process import Arg

# What both `demo.system.checksum()` and `demo.private.checksum()` return.
CHECKSUM = zlib.crc32(b"envpack")

_CHECKSUM = """
#include <libdeflate.h>
unsigned long demo_checksum(void) { return libdeflate_crc32(0, "envpack", 7); }
"""
_EXTENSION = """
#define Py_LIMITED_API 0x03060000
#include <Python.h>
unsigned long demo_checksum(void);
static PyObject* checksum(PyObject* self, PyObject* none) {
  return PyLong_FromUnsignedLong(demo_checksum());
}
static PyMethodDef methods[] = {{"checksum", checksum, METH_NOARGS}, {0}};
#if PY_MAJOR_VERSION == 2
void initNAME(void) { Py_InitModule("NAME", methods); }
#else
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "NAME", 0, -1, methods};
PyObject* PyInit_NAME(void) { return PyModule_Create(&module); }
#endif
"""
_PACKAGE = """\
import os, sys

def main():
    from demo import system
    print("%d %s" % (system.checksum(), os.path.realpath(sys.prefix)))
"""
_INCLUDE = "from sysconfig import get_path; print(get_path('include'))"
_PIP = "import pip; print(pip.__path__[0])"


def build_demo_wheel(directory: Path, headers_of: Base) -> Path:
    """`demo.system` needs the system's libdeflate. `demo.private` has a RUNPATH to a library in
    `directory`, which needs libdeflate in turn. One wheel serves every Python 3.
    """
    include = headers_of.run(headers_of.python, "-c", _INCLUDE).stdout.strip()
    shared = ("-shared", "-fPIC", f"-I{include}")
    compile_c(_CHECKSUM, directory / "libdemo.so", *shared, "-ldeflate")
    runpath = (f"-L{directory}", "-ldemo", f"-Wl,--enable-new-dtags,-rpath,{directory}")
    files = {
        "demo/__init__.py": _PACKAGE.encode(),
        "demo-1.0.dist-info/entry_points.txt": b"[console_scripts]\ndemo = demo:main\n",
    }
    for name, more, options in (("system", _CHECKSUM, ("-ldeflate",)), ("private", "", runpath)):
        source = _EXTENSION.replace("NAME", name) + more
        extension = compile_c(source, directory / f"{name}.so", *shared, *options)
        files[f"demo/{name}.so"] = extension.read_bytes()
    return write_wheel(directory, "demo", "1.0", files)


def write_wheel(
    directory: Path, name: str, version: str, files: dict[str, bytes], requires: str = ""
) -> Path:
    needs = f"Requires-Dist: {requires}\n" if requires else ""
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
    info = f"{name}-{version}.dist-info"
    files = files | {
        f"{info}/METADATA": metadata.encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py2.py3-none-any\n",
    }
    path = directory / f"{name}-{version}-py2.py3-none-any.whl"
    record = f"{info}/RECORD,,\n"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, content in files.items():
            wheel.writestr(member, content)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            record += f"{member},sha256={digest.decode()},{len(content)}\n"
        wheel.writestr(f"{info}/RECORD", record)
    return path


def pip_install(base: Base, python: Path, *args: Arg) -> None:
    """Installs for `python` with the base's pip, or else the system's: ensurepip takes seconds."""
    owner = base if any(base.python.parents[1].glob("lib/*/site-packages/pip")) else system_base()
    with tempfile.TemporaryDirectory() as lent:
        Path(lent, "pip").symlink_to(owner.run(owner.python, "-c", _PIP).stdout.strip())
        options = ("--no-index", "--no-cache-dir", "--disable-pip-version-check")
        base.run(python, "-B", "-m", "pip", "install", *options, *args, PYTHONPATH=lent)
