#!/bin/sh
# Formats a manual page with the macro packages, fonts and a preprocessor.
set -eu

./environment/bin/groff -t -man -Tascii -P-cbou <<'EOF'
.TH DEMO 1 2024-07-01
.SH NAME
demo \- an example
.TS
allbox tab(,);
l n.
one,1
.TE
EOF
