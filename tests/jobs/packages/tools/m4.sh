#!/bin/sh
# Expands a recursive macro and a child program's output.
set -eu

./environment/bin/m4 <<'EOF'
changequote([, ])dnl
define([factorial], [ifelse($1, 0, 1, [eval($1 * factorial(decr($1)))])])dnl
factorial(10) translit(esyscmd([echo child]), [a-z], [A-Z])dnl
EOF
