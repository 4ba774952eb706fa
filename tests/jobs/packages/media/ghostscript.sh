#!/bin/sh
# Converts PostScript to PDF with a standard font, and extracts the text.
set -eu

echo '/Times-Roman 24 selectfont 72 720 moveto (Packed) show showpage' >page.ps
./environment/bin/ps2pdf page.ps page.pdf
./environment/bin/gs -q -sDEVICE=txtwrite -o - page.pdf
