"""Draws text with FreeType, and passes the picture through five codecs."""

import zlib

from PIL import Image, ImageDraw, ImageFont

picture = Image.new("RGB", (120, 40), "wheat")
ImageDraw.Draw(picture).text((5, 5), "packed", "navy", ImageFont.load_default(20))
for suffix in ("png", "jpg", "tiff", "webp", "jp2"):
    picture.save(f"label.{suffix}")
    with Image.open(f"label.{suffix}") as copy:
        print(copy.format, zlib.crc32(copy.tobytes()))
