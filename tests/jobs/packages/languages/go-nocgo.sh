#!/bin/sh
# Builds a program and the standard library's sources that it needs.
set -eu

export HOME="$PWD" # Go does not build without a cache.
cat >main.go <<'EOF'
package main

import "math/bits"

func main() { println(bits.Reverse8(3)) }
EOF
./environment/bin/go telemetry off
./environment/bin/go build -o reverse main.go
./reverse 2>&1
