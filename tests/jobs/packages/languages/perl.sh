#!/bin/sh
# Uses compiled modules, an encoding's table and Unicode's names.
set -eu

./environment/bin/perl - <<'EOF'
use Digest::SHA "sha1_hex";
use Encode "encode";
use charnames ();
print sha1_hex("abc"), "\n";
print unpack("H*", encode("shiftjis", "\x{65e5}\x{672c}")), "\n";
print charnames::viacode(0x2603), "\n";
EOF
echo '{"b":1,"a":[2,3]}' | ./environment/bin/json_pp -json_opt canonical
