"""Uses all of a Python, 2.7 or 3, and prints as JSON what worked and which files that took."""
# ruff: noqa: PTH123, PTH208, UP036

import datetime
import json
import os
import site
import ssl
import sys
import warnings


def import_extensions():
    imported, failures = [], {}
    (directory,) = [path for path in sys.path if path.endswith("lib-dynload")]
    for name in sorted(name.split(".")[0] for name in os.listdir(directory) if ".so" in name):
        try:
            __import__(name)
            imported.append(name)
        except Exception as error:
            failures[name] = repr(error)
    return imported, failures


def demo():
    try:
        from demo import private, system
    except ImportError as error:
        return repr(error)
    return [system.checksum(), private.checksum()]


def berlin():
    if sys.version_info < (3, 9):
        return None
    import zoneinfo

    return datetime.datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin")).isoformat()


def tcl():
    if "_tkinter" not in sys.modules:
        return None
    tkinter = __import__("tkinter" if sys.version_info[0] > 2 else "Tkinter")
    return tkinter.Tcl().eval("clock format 0 -gmt 1 -format %Y")


def mapped_files():
    with open("/proc/self/maps") as maps:
        names = {line.rstrip("\n").split(None, 5)[-1] for line in maps}
    return sorted(name for name in names if name.startswith("/") and "(deleted)" not in name)


warnings.simplefilter("ignore")
extensions, failures = import_extensions()
report = {
    "version": sys.version,
    "extensions": extensions,
    "failures": failures,
    "demo": demo(),
    "berlin": berlin(),
    "tcl": tcl(),
    "authorities": ssl.create_default_context().cert_store_stats()["x509_ca"],
    "user_site": site.ENABLE_USER_SITE,
}
files = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
report["modules"] = [os.path.realpath(path) for path in files if path]
report["path"] = [os.path.realpath(path) for path in sys.path]
report["mapped"] = mapped_files()
print(json.dumps(report))
