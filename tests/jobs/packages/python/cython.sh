#!/bin/sh
# Builds an extension with the environment's compiler, and imports it.
set -eu

cat >roots.pyx <<'EOF'
from libc.math cimport sqrt

def root(double value):
    return sqrt(value)
EOF
./environment/bin/cythonize --inplace roots.pyx >&2
./environment/bin/python -c 'import roots; print(roots.root(6.25))'
