#!/bin/sh
# Generates a parser from the skeletons, through m4.
set -eu

cat >sum.y <<'EOF'
%token NUMBER
%%
sum: NUMBER | sum '+' NUMBER;
EOF
./environment/bin/bison --no-lines sum.y
cksum sum.tab.c
