"""Identifies data with libmagic, loaded through ctypes, and its database."""

import magic

print(magic.from_buffer(b"%PDF-1.4\n"))
print(magic.from_buffer(b"GIF89a\x10\0\x08\0\0\0\0", mime=True))
