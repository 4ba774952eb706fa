#!/bin/sh
# Builds with a pattern rule and a recursive call.
set -eu

cat >Makefile <<'EOF'
all: ; @$(MAKE) --no-print-directory a.upper b.upper
%.upper: ; echo $* | tr a-z A-Z >$@
EOF
./environment/bin/make
cat a.upper b.upper
