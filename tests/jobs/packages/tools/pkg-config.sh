#!/bin/sh
# Resolves a library of the environment, and finds its header and its dependencies.
set -eu

./environment/bin/pkg-config --modversion libssl
./environment/bin/pkg-config --static --libs-only-l libssl
include=$(./environment/bin/pkg-config --variable includedir libssl)
cksum <"$include/openssl/ssl.h"
