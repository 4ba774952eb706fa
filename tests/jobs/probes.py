"""Checks that run on a packed environment's own Python: `python probes.py URL NAME...`.

Each raises unless the feature works, and works from the environment's files rather than the
host's. URL is an HTTPS server that only the environment's own bundle trusts. Prints the
failures as JSON.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

ROOT = Path(sys.prefix).resolve()
PROBES = {}
url = ""


def probe(function):
    PROBES[function.__name__] = function
    return function


def assert_inside(path):
    real = Path(path).resolve()
    assert real.exists(), f"{path} does not exist"
    assert real == ROOT or ROOT in real.parents, f"{path} is outside {ROOT}"


def assert_equal(actual, expected):
    assert actual == expected, f"{actual!r} is not {expected!r}"


def tool(name, *args, stdin="", cwd="/usr"):
    """What the environment's `name` prints, when run by bare name from another directory."""
    assert_inside(shutil.which(name) or name)
    result = subprocess.run([name, *args], input=stdin, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, f"{name} exited with {result.returncode}: {result.stderr}"
    return result.stdout.strip()


@probe
def certificates():
    import ssl

    assert_inside(ssl.get_default_verify_paths().cafile)
    assert ssl.create_default_context().cert_store_stats()["x509_ca"] > 50


@probe
def time_zones():
    import datetime
    import zoneinfo

    assert_inside(Path(zoneinfo.TZPATH[0], "Europe/Berlin"))
    summer = datetime.datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin"))
    assert_equal(summer.isoformat(), "2024-07-01T00:00:00+02:00")


@probe
def sysconfig_paths():
    import sysconfig

    for name in ("stdlib", "purelib", "include", "scripts"):
        assert_inside(sysconfig.get_path(name))
    for name in ("prefix", "BINDIR", "LIBDIR", "INCLUDEPY", "LIBPL"):
        assert_inside(sysconfig.get_config_var(name))


@probe
def curses_terminal():
    import curses

    # Distributions install only the commonest descriptions, and this is not one of them.
    with Path(os.devnull).open("w") as terminal:
        curses.setupterm("wy350", terminal.fileno())
    assert_equal(curses.tigetnum("cols"), 80)


@probe
def tcl():
    import tkinter

    interpreter = tkinter.Tcl()
    assert_inside(interpreter.eval("info library"))
    assert_equal(interpreter.eval("clock format 0 -gmt 1 -format %Y"), "1970")


@probe
def pip():
    assert_inside(tool("pip", "--version").partition(" from ")[2].rpartition(" (")[0])


@probe
def python_config():
    assert_inside(tool("python3-config", "--prefix"))


@probe
def openssl_directory():
    assert_inside(Path(tool("openssl", "version", "-d").split('"')[1], "cacert.pem"))


@probe
def infocmp():
    assert_inside(tool("infocmp", "wy350").splitlines()[0].partition("file: ")[2])


@probe
def tclsh():
    script = "puts [clock format 0 -gmt 1 -format %Y]; puts [info library]"
    year, library = tool("tclsh", stdin=script).splitlines()
    assert_equal(year, "1970")
    assert_inside(library)


def in_child(method):
    import concurrent.futures
    import multiprocessing

    context = multiprocessing.get_context(method)
    with concurrent.futures.ProcessPoolExecutor(1, mp_context=context) as pool:
        for check in (certificates, tcl, infocmp):
            pool.submit(check).result()


@probe
def spawn():
    in_child("spawn")


@probe
def forkserver():
    in_child("forkserver")


@probe
def pandas_time_zones():
    import pandas as pd

    summer = pd.Timestamp("2024-07-01", tz="Europe/Berlin")
    assert_equal(summer.isoformat(), "2024-07-01T00:00:00+02:00")


@probe
def https_with_ssl():
    import urllib.request

    with urllib.request.urlopen(url) as response:
        assert_equal(response.read(), b"trusted")


@probe
def https_with_pycurl():
    import pycurl

    request = pycurl.Curl()
    request.setopt(pycurl.URL, url)
    assert_equal(request.perform_rb(), b"trusted")


@probe
def epsg_with_pyproj():
    import pyproj

    assert_inside(pyproj.datadir.get_data_dir())
    assert_equal(pyproj.CRS.from_epsg(25832).name, "ETRS89 / UTM zone 32N")


@probe
def epsg_with_rasterio():
    import rasterio.crs

    assert "UTM zone 32N" in rasterio.crs.CRS.from_epsg(25832).to_wkt()


@probe
def gdal_data():
    assert_inside(Path(os.environ["GDAL_DATA"], "gdalvrt.xsd"))


@probe
def gdal_config():
    assert_inside(tool("gdal-config", "--prefix"))
    assert_inside(Path(tool("gdal-config", "--datadir"), "gdalvrt.xsd"))
    assert_inside(Path(tool("gdal-config", "--cflags")[len("-I") :], "gdal.h"))


@probe
def openssl():
    address = url.split("/")[2]
    report = tool("openssl", "s_client", "-verify_return_error", "-connect", address)
    assert "Verification: OK" in report, report


@probe
def curl():
    assert_equal(tool("curl", "--silent", "--show-error", url), "trusted")


@probe
def git():
    with tempfile.TemporaryDirectory() as directory:
        tool("git", "init", cwd=directory)
        assert Path(directory, ".git/info/exclude").exists(), "the templates were not found"
        tool("git", "submodule", "status", cwd=directory)  # a shell script in libexec
    assert_inside(tool("git", "--exec-path"))


@probe
def perl():
    assert_inside(tool("perl", "-MPOSIX", "-e", 'print $INC{"POSIX.pm"}'))


@probe
def perl_script():
    assert_equal(tool("shasum", stdin="abc").split()[0], "a9993e364706816aba3e25717850c26c9cd0d89d")


@probe
def file():
    assert_equal(tool("file", "--brief", "--mime-type", "-", stdin="%PDF-1.4\n"), "application/pdf")


@probe
def gawk():
    assert_equal(tool("gawk", "--load", "ordchr", 'BEGIN { print ord("A") }'), "65")


@probe
def bison():
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "empty.y").write_text("%%\nstart: ;\n")
        tool("bison", "empty.y", cwd=directory)
        assert "yyparse" in Path(directory, "empty.tab.c").read_text()


@probe
def gdalsrsinfo():
    assert "+proj=utm +zone=32" in tool("gdalsrsinfo", "-o", "proj4", "EPSG:25832")


def failures(names):
    """The traceback of each probe that fails, by name."""
    found = {}
    start = Path.cwd()
    os.chdir("/")
    for name in names:
        try:
            PROBES[name]()
        except Exception:
            found[name] = traceback.format_exc()
    os.chdir(start)
    return found


if __name__ == "__main__":
    url = sys.argv[1]
    print(json.dumps(failures(sys.argv[2:])))
