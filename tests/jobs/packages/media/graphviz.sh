#!/bin/sh
# Lays out a graph and renders it, both through plugins.
set -eu

echo 'digraph { node [fontname=Ubuntu]; pack -> ship -> run; pack -> run }' >steps.dot
./environment/bin/dot -Tplain steps.dot
./environment/bin/dot -Tpng -o steps.png steps.dot
cksum steps.png
