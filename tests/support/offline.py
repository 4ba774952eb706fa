"""Keeping a program off the network: `run(command, preexec_fn=go_offline)`."""

import fcntl
import os
import socket
import struct
from pathlib import Path

from support.sandbox_enter import CLONE_NEWUSER, check, libc

_CLONE_NEWUTS = 0x4000000
_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 0x1


def go_offline() -> None:
    """Leaves this process and its children a loopback interface of their own, and no other."""
    uid, gid = os.geteuid(), os.getegid()
    check(libc.unshare(_CLONE_NEWNET | _CLONE_NEWUTS | (CLONE_NEWUSER if uid else 0)), "unshare")
    if uid:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    # MPI and Java look up the host's name, and this one needs no name server.
    socket.sethostname("localhost")
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
