#!/bin/sh
# Reads the description of a terminal that distributions do not install.
set -eu

./environment/bin/tput -T wy350 longname
./environment/bin/tput -T wy350 cols lines
