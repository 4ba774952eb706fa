"""Imports the modules named as arguments, and says what was loaded from outside the archive.

Run by `envpack validate --run`, in the archive's Python. Each line of the report is a marker, a
kind, a subject and a detail, separated by tabs.
"""

import os
import sys


def report(kind, subject, detail=""):
    # type: (str, str, str) -> None
    fields = [" ".join(field.split()) for field in (kind, subject, detail)]
    line = "\nenvpack-trial\t" + "\t".join(fields) + "\n"
    os.write(1, line.encode("utf-8", "replace") if sys.version_info[0] > 2 else line)  # type: ignore[arg-type]


def is_outside(path):
    # type: (str) -> bool
    return os.path.exists(path) and not os.path.realpath(path).startswith(root + "/")


root = os.path.realpath(sys.argv[1])
for name in sys.argv[2:]:
    try:
        __import__(name)
    except BaseException as error:
        report("failed", name, "%s: %s" % (type(error).__name__, error))

for name, module in sorted(sys.modules.items()):
    path = getattr(module, "__dict__", {}).get("__file__")
    if isinstance(path, str) and is_outside(path):
        report("module", path, name)

with open("/proc/self/maps") as maps:
    for path in sorted({line[line.find("/") :].rstrip("\n") for line in maps if "/" in line}):
        if ".so" in os.path.basename(path) and is_outside(path):
            report("library", path)

report("finished", "")
