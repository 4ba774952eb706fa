"""The part of starting a packed environment that only Python can do. Added by envpack.

lib/libenvpack.so has already opened the anchor and set the variables. Python runs start() at
start-up, unless ENVPACK_NO_HOOK=1. It writes nothing and never raises.
"""

import os
import sys

MYPY = False
if MYPY:
    from typing import Any, List

DEPTH = 2
ANCHOR = 0
IS_THIN = False
BASE_ALIAS = ""

started = False


def start():
    # type: () -> None
    global started
    if started or os.environ.get("ENVPACK_NO_HOOK", "0") not in ("", "0"):
        return
    started = True
    try:
        if IS_THIN:
            load_runtime()
        shut_out_user_site()
        hide_defaults()
        replace_anchors()
        put_venv_first()
        date_sources_by_arrival()
        if BASE_ALIAS:
            add_project()
    except Exception as error:
        if sys.stderr:
            sys.stderr.write("envpack: cannot start %r: %s\n" % (__file__, error))


def find_root():
    # type: () -> str
    """Not sys.prefix, which in a venv on top of this environment is the venv."""
    return os.path.dirname(os.path.realpath(__file__)).rsplit("/", DEPTH)[0] or "/"


def load_runtime():
    # type: () -> None
    """The node's own Python has not loaded the library, and has already read its variables."""
    import _ctypes  # The ctypes module takes several times longer to import.

    native = _ctypes  # type: Any
    native.dlopen(find_root() + "/lib/libenvpack.so")
    pointer = type("pointer", (native._SimpleCData,), {"_type_": "P"})  # type: Any
    string = type("string", (native._SimpleCData,), {"_type_": "z"})  # type: Any
    address = pointer.from_address(native.dlsym(native.dlopen(None), "environ")).value
    variables = {}
    while string.from_address(address).value is not None:
        name, _, value = string.from_address(address).value.partition(b"=")
        variables[name] = value
        address += native.sizeof(pointer)
    environ = getattr(os, "environb", os.environ)  # type: Any
    for name in set(environ) - set(variables):
        del environ[name]
    environ.update(variables)
    modules = [] if sys.flags.ignore_environment else os.environ.get("PYTHONPATH", "").split(":")
    sys.path[:0] = [path for path in modules if path and os.path.abspath(path) not in sys.path]


def shut_out_user_site():
    # type: () -> None
    site = sys.modules["site"]  # type: Any
    site.ENABLE_USER_SITE = False
    base = os.environ.pop("_ENVPACK_USER_BASE", None)
    if base is not None:  # The library has pointed PYTHONUSERBASE at nothing until now.
        os.environ["PYTHONUSERBASE"] = base
        if not base:
            del os.environ["PYTHONUSERBASE"]
        site.USER_BASE = site.USER_SITE = None
        site.getusersitepackages()


def hide_defaults():
    # type: () -> None
    """Shows exactly the variables that the parent chose. C libraries still see the defaults."""
    for name in os.environ.pop("_ENVPACK_HIDDEN", "").split():
        if sys.version_info[0] > 2:
            os.environ._data.pop(name.encode(), None)  # type: ignore[attr-defined]


def replace_anchors():
    # type: () -> None
    """Python has these if it was started by an anchor path, or fell back on its built-in prefix."""
    anchor = "/proc/self/fd/%d/" % ANCHOR

    def real(path):
        # type: (Any) -> Any
        if ANCHOR and isinstance(path, str) and (path + "/").startswith(anchor):
            return os.path.normpath(find_root() + "/" + path[len(anchor) :])
        return path

    prefixes = ("prefix", "exec_prefix", "base_prefix", "base_exec_prefix")
    for name in ("executable", "_base_executable", "_stdlib_dir") + prefixes:
        if hasattr(sys, name):
            setattr(sys, name, real(getattr(sys, name)))
    for paths in (sys.path, sys.modules["site"].PREFIXES):
        paths[:] = map(real, paths)


def places_for_project():
    # type: () -> List[str]
    """On YARN each alias is a link, so the two are neighbours only by the path as it was given."""
    programs = [sys.executable, (getattr(sys, "argv", None) or [""])[0]]
    beside = [os.path.abspath(path).rsplit("/", 2)[0] + "-project" for path in programs if path]
    inherited = [os.environ.get("_ENVPACK_PROJECT", "")]
    return beside + inherited + [find_root() + "-project", BASE_ALIAS + "-project"]


def base_id_in(directory):
    # type: (str) -> bytes
    try:
        with open(directory + "/.envpack/base-id", "rb") as file:
            return file.read()
    except EnvironmentError:
        return b""


def add_project():
    # type: () -> None
    """This is a base: its editable packages are in an archive of their own."""
    chosen = os.environ.pop("ENVPACK_PROJECT", "")
    found = [path for path in ([chosen] if chosen else places_for_project()) if base_id_in(path)]
    if not found:
        missing = chosen or BASE_ALIAS + "-project"
        raise ValueError("this base needs its project's archive, unpacked as " + missing)
    root = find_root()
    matching = [path for path in found if base_id_in(path) == base_id_in(root)]
    if not matching:
        raise ValueError("the project in %s was packed with another base" % found[0])
    project = os.environ["_ENVPACK_PROJECT"] = os.path.realpath(matching[0])
    library = os.path.realpath(__file__)[len(root) :].split("/")[2]
    for top in ("lib", "lib64"):
        packages = "/".join([project, top, library, "site-packages"])
        if os.path.isdir(packages):
            sys.modules["site"].addsitedir(packages)


def put_venv_first():
    # type: () -> None
    """For a venv that was made on top of this environment."""
    if IS_THIN or sys.prefix == getattr(sys, "base_prefix", sys.prefix):
        return
    if "_ENVPACK_ACTIVE" in os.environ:
        first = sys.prefix + "/bin"
        rest = os.environ.get("PATH", os.defpath).split(":")
        os.environ["PATH"] = ":".join([first] + [path for path in rest if path != first])
        if "VIRTUAL_ENV" in os.environ:
            os.environ["VIRTUAL_ENV"] = sys.prefix


def date_sources_by_arrival():
    # type: () -> None
    """Bytecode that Python writes lasts while its source keeps its time and size. All packed files
    have one time, so that would outlast a newer archive that is unpacked over this one.
    """
    if sys.version_info < (3, 7):  # There the archive's own bytecode goes by that time.
        return
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    packed = os.stat(__file__).st_mtime

    def path_stats(self, path):
        # type: (Any, str) -> Any
        status = os.stat(path)
        time = status.st_ctime_ns if status.st_mtime == packed else status.st_mtime
        return {"mtime": time, "size": status.st_size}

    loader.path_stats = path_stats
