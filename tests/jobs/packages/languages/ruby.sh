#!/bin/sh
# Uses compiled extensions and a transcoder, then runs a bundled gem's program.
set -eu

./environment/bin/ruby - <<'EOF'
require "digest"
require "json"
require "yaml"
puts JSON.generate(YAML.safe_load("primes: [2, 3, 5]"))
puts Digest::SHA1.hexdigest("\u65e5\u672c".encode("Shift_JIS"))
EOF
echo 'task(:default) { puts (1..10).sum }' >Rakefile
./environment/bin/rake
