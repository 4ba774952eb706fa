#!/bin/sh
# Generates a configure script from the macro library, and runs it.
set -eu

cat >configure.ac <<'EOF'
AC_INIT([demo], [1.2])
AC_CONFIG_FILES([result])
AC_OUTPUT
EOF
echo '@PACKAGE_STRING@' >result.in
./environment/bin/autoconf
./configure --quiet
cat result
