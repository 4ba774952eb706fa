#!/bin/sh
# Uses Tcl's script library, message catalogs and encodings.
set -eu

cat >main.tcl <<'EOF'
puts [clock format 0 -gmt 1 -locale de -format {%A %B %Y}]
puts [binary encode hex [encoding convertto shiftjis \u65e5\u672c]]
EOF
./environment/bin/tclsh main.tcl
