#!/bin/sh
# Imports, compresses and dumps a data set.
set -eu

echo '1 2 3 4 5 6' >numbers.txt
./environment/bin/h5import numbers.txt -dims 2,3 -path grid -type TEXTIN -size 32 -o plain.h5
./environment/bin/h5repack --minimum=1 --filter GZIP=6 plain.h5 small.h5
./environment/bin/h5dump --properties small.h5
