#!/bin/sh
# Collects macros, installs the helper scripts and generates a Makefile.in.
set -eu

cat >configure.ac <<'EOF'
AC_INIT([demo], [1.2])
AM_INIT_AUTOMAKE([foreign])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
EOF
echo 'dist_pkgdata_DATA = table.txt' >Makefile.am
./environment/bin/aclocal
./environment/bin/automake --add-missing --copy
cksum Makefile.in install-sh
