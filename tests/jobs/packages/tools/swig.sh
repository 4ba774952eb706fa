#!/bin/sh
# Generates a wrapper from the bundled type maps.
set -eu

cat >demo.i <<'EOF'
%module demo
%include <stdint.i>
int32_t twice(int32_t value);
EOF
./environment/bin/swig -python demo.i
grep -A 1 '^def twice' demo.py
