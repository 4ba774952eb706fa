"""Builds a binding to the environment's zlib with the environment's compiler, and calls it."""

import importlib

import cffi

builder = cffi.FFI()
builder.cdef("unsigned long crc32(unsigned long, const unsigned char *, unsigned);")
builder.set_source("binding", "#include <zlib.h>", libraries=["z"])
builder.compile()
importlib.invalidate_caches()
print(importlib.import_module("binding").lib.crc32(0, b"abc", 3))
