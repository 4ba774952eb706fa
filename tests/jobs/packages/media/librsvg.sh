#!/bin/sh
# Renders text in one of the environment's fonts.
set -eu

./environment/bin/rsvg-convert --output label.png <<'EOF'
<svg xmlns="http://www.w3.org/2000/svg" width="120" height="40">
  <text x="5" y="25" font-family="Inconsolata" font-size="20">packed</text>
</svg>
EOF
cksum label.png
