"""Compiles source for envpack, in the environment's own Python.

It first sends its magic number. A request is three little-endian 32-bit numbers (optimisation
level, length of the file name, length of the source), then the name and the source. The reply is
a length, then that much marshalled code. A length of 0 means that the source does not compile.
"""

import marshal
import os
import struct
import sys


def receive(size):
    # type: (int) -> bytes
    data = b""
    while len(data) < size:
        more = os.read(0, size - len(data))
        if not more:
            os._exit(1)
        data += more
    return data


def send(data):
    # type: (bytes) -> None
    while data:
        data = data[os.write(1, data) :]


def serve_one():
    # type: () -> None
    optimize, name_size, source_size = struct.unpack("<III", receive(12))
    name, source = receive(name_size), receive(source_size)
    try:
        if sys.version_info[0] == 2:
            code = compile(source, name, "exec", 0, True)
        else:
            code = compile(source, name.decode("utf-8", "replace"), "exec", 0, True, optimize)
        reply = marshal.dumps(code)
    except Exception:
        reply = b""
    send(struct.pack("<I", len(reply)) + reply)


if sys.version_info[0] == 2:
    send(__import__("imp").get_magic())
else:
    send(sys.modules["_frozen_importlib_external"].MAGIC_NUMBER)

# What marshal writes depends on reference counts, and so on what was compiled before. A fresh
# child for each request keeps the bytes independent of the order.
while True:
    if os.fork() == 0:
        serve_one()
        os._exit(0)
    if os.wait()[1] != 0:
        break
