#!/bin/sh
# Draws text in one of the environment's fonts, and converts between formats.
set -eu

./environment/bin/magick -size 120x40 xc:wheat -font Ubuntu -pointsize 20 \
  -annotate +5+25 packed label.png
./environment/bin/magick label.png -resize 50% label.tiff
./environment/bin/magick identify -format '%m %wx%h %#\n' label.tiff
