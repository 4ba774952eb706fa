#!/bin/sh
# Compiles and runs a program that links to a library of the environment.
set -eu

cat >main.c <<'EOF'
#include <stdio.h>
#include <zlib.h>
int main(void) { printf("%lx\n", crc32(0, (const Bytef *)"abc", 3)); }
EOF
./environment/bin/cc -I environment/include -o checksum main.c -lz
./checksum
