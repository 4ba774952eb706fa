#!/bin/sh
# Identifies files with the compiled magic database.
set -eu

printf '%%PDF-1.4\n' >document
printf 'GIF89a\020\000\010\000\000\000\000' >picture
./environment/bin/file document picture
