#!/bin/sh
# Generates a scanner, through m4.
set -eu

cat >words.l <<'EOF'
%%
[a-z]+ return 1;
EOF
./environment/bin/flex --noline words.l
cksum lex.yy.c
