"""The child's side of sandbox.py: `sandbox_enter.py SETTINGS_JSON COMMAND...`.

Everything is a system call from this one process. mount(8) or setpriv(1) could not start once
a library that they need was hidden, and for the same reason nothing is imported late.
"""

import ctypes
import json
import os
import signal
import sys
import tempfile
from pathlib import Path

CLONE_NEWNS = 0x20000
CLONE_NEWUSER = 0x10000000
MS_RDONLY = 0x1
MS_REMOUNT = 0x20
MS_BIND = 0x1000
MS_REC = 0x4000
MS_PRIVATE = 0x40000

libc = ctypes.CDLL(None, use_errno=True)


def check(status: int, what: str) -> None:
    if status != 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{what}: {os.strerror(code)}")


def mount(source: str, target: str, flags: int, kind: bytes | None = None) -> None:
    status = libc.mount(os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), None)
    check(status, f"mount {target}")


def enter_namespace() -> None:
    uid, gid = os.geteuid(), os.getegid()
    if uid == 0:
        check(libc.unshare(CLONE_NEWNS), "unshare")
    else:
        # Keeping our own id, rather than becoming root, drops the capabilities again at exec.
        check(libc.unshare(CLONE_NEWUSER | CLONE_NEWNS), "unshare")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    mount("none", "/", MS_REC | MS_PRIVATE)


def make_read_only(path: str) -> None:
    # A user namespace may not clear these flags. Their ST_ and MS_ values are equal.
    locked = os.statvfs(path).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
    mount(path, path, MS_BIND)
    mount("none", path, MS_BIND | MS_REMOUNT | MS_RDONLY | locked)


def hide_files(paths: list[str]) -> None:
    # The dynamic loader searches on past a file that it may not open, but stops at /dev/null.
    with tempfile.NamedTemporaryFile() as blank:
        os.fchmod(blank.fileno(), 0)
        for path in paths:
            mount(blank.name, path, MS_BIND)


def hide(paths: list[str]) -> None:
    hide_files([path for path in paths if Path(path).is_file()])
    for path in paths:
        if Path(path).is_dir():
            mount("hidden", path, MS_RDONLY, b"tmpfs")


def become(uid: int) -> None:
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)


def main() -> None:
    settings, command = json.loads(sys.argv[1]), sys.argv[2:]
    os.get_exec_path()  # imports `warnings` on first use, as execvpe would too late
    enter_namespace()
    for path in settings["read_only"]:
        make_read_only(path)
    hide(settings["hidden"])
    if settings["uid"] is not None:
        become(settings["uid"])
    os.chdir(settings["cwd"])
    # Python ignores these signals, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, settings["env"])
    except OSError as error:
        print(f"cannot run {command[0]}: error={error.errno}, {error.strerror}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main()
