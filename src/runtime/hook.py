"""Makes this environment work where it was unpacked. Added by envpack.

Python runs start() at start-up, unless ENVPACK_NO_HOOK=1. It writes nothing and never raises.
"""

import os
import sys

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional

# Files name the root as /proc/self/fd/ANCHOR. In values, \1 stands for the root, \2 for the
# root inside a URL and \3 for the home directory.
DEPTH = 2
ANCHOR = 0
PATH = []  # type: List[bytes]
VARIABLES = {}  # type: Dict[bytes, bytes]

MARK = b"_ENVPACK_SET_"  # With a variable's name: the value that a hook gave it.
started = False


def start():
    # type: () -> None
    global started
    if started or os.environ.get("ENVPACK_NO_HOOK", "0") not in ("", "0"):
        return
    started = True
    # Not sys.prefix, which in a venv on top of this environment is the venv.
    root = os.path.dirname(os.path.realpath(__file__)).rsplit("/", DEPTH)[0] or "/"
    for step in (activate, anchor) if ANCHOR else (activate,):
        try:
            step(root)
        except Exception as error:
            if sys.stderr:
                sys.stderr.write("envpack: cannot %s %r: %s\n" % (step.__name__, root, error))


def activate(root):
    # type: (str) -> None
    environ = getattr(os, "environb", os.environ)  # type: Any
    encode = getattr(os, "fsencode", str)  # type: Any
    decode = getattr(os, "fsdecode", str)  # type: Any
    raw = encode(root)
    url = raw.replace(b"%", b"%25").replace(b" ", b"%20")

    def expand(value):
        # type: (bytes) -> bytes
        return (
            value.replace(b"\1", raw).replace(b"\2", url).replace(b"\3", environ.get(b"HOME", b""))
        )

    # What the user set stays. What another packed environment set does not.
    modules = decode(expand(VARIABLES.get(b"PYTHONPATH", b""))).split(":")
    for name in [mark[len(MARK) :] for mark in environ if mark.startswith(MARK)]:
        if environ.pop(MARK + name) == environ.get(name):
            value = environ.pop(name)
            if name == b"PYTHONPATH":  # Python has read it already.
                theirs = {os.path.abspath(p) for p in decode(value).split(":") if p not in modules}
                sys.path[:] = [path for path in sys.path if path not in theirs]
    sys.path += [path for path in modules if path and path not in sys.path]
    if b"CONDA_PREFIX" in VARIABLES:
        environ.pop(b"CONDA_PREFIX", None)
    for name, value in VARIABLES.items():
        if name not in environ:
            environ[name] = environ[MARK + name] = expand(value)

    first = [expand(path) for path in PATH]
    if sys.prefix != getattr(sys, "base_prefix", sys.prefix):
        first.insert(0, encode(sys.prefix) + b"/bin")
    rest = (environ.get(b"PATH") or b"/usr/local/bin:/usr/bin:/bin").split(b":")
    environ[b"PATH"] = b":".join(first + [path for path in rest if path not in first])


def is_anchored(root):
    # type: (str) -> bool
    try:
        return os.path.samestat(os.stat("/proc/self/fd/%d" % ANCHOR), os.stat(root))
    except OSError:
        return False


def is_any_anchor(descriptor):
    # type: (int) -> bool
    return os.access("/proc/self/fd/%d/.envpack" % descriptor, os.F_OK)


def anchor(root):
    # type: (str) -> None
    if not is_anchored(root):
        if is_any_anchor(ANCHOR):
            os.close(ANCHOR)  # Inherited from a packed environment that drew the same number.
        directory = os.open(root, os.O_RDONLY)
        try:
            copy = duplicate(directory)
        finally:
            os.close(directory)
        if not is_anchored(root):
            os.close(copy)
            raise OSError("descriptor %d is in use, or /proc is missing" % ANCHOR)
    if "subprocess" in sys.modules:
        pass_anchor_to_children(sys.modules["subprocess"])
    elif sys.version_info[0] > 2:  # Python 2 leaves descriptors open by default.
        sys.meta_path.insert(0, SubprocessFinder())


def duplicate(descriptor):
    # type: (int) -> int
    """Unlike dup2, F_DUPFD never closes a descriptor that is in use."""
    import fcntl

    try:
        return fcntl.fcntl(descriptor, fcntl.F_DUPFD, ANCHOR)
    except EnvironmentError:
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= hard <= ANCHOR:
            raise OSError("the hard limit on open files is below %d" % (ANCHOR + 1))
        resource.setrlimit(resource.RLIMIT_NOFILE, (ANCHOR + 1, hard))
        try:
            return fcntl.fcntl(descriptor, fcntl.F_DUPFD, ANCHOR)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def pass_anchor_to_children(subprocess):
    # type: (Any) -> None
    """Popen closes descriptors in the child, except those in pass_fds."""
    original = subprocess.Popen.__init__

    def with_anchor(self, *args, **options):
        # type: (Any, *Any, **Any) -> None
        closes = args[7] if len(args) > 7 else options.get("close_fds", True)
        if closes and len(args) <= 16:
            # Not ours alone: the programs of an environment that started us are still on PATH.
            anchors = tuple(filter(is_any_anchor, range(900, 1000)))
            options["pass_fds"] = tuple(options.get("pass_fds") or ()) + anchors
        original(self, *args, **options)

    if sys.version_info[0] > 2:
        with_anchor.__dict__["__wrapped__"] = original
        with_anchor.__doc__ = original.__doc__
        subprocess.Popen.__init__ = with_anchor


class SubprocessFinder:
    """Waits until subprocess is imported, since importing it here would slow every start."""

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if name != "subprocess":
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (one.find_spec(name, path, target) for one in others if hasattr(one, "find_spec"))
        spec = next((spec for spec in specs if spec), None)  # type: Any
        if spec and hasattr(spec.loader, "exec_module"):
            load = spec.loader.exec_module

            def exec_module(module):
                # type: (Any) -> None
                load(module)
                if module.__name__ == name and hasattr(module, "Popen"):
                    pass_anchor_to_children(module)

            spec.loader.exec_module = exec_module
        return spec
