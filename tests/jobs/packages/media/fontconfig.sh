#!/bin/sh
# Finds the environment's fonts through its configuration.
set -eu

for pattern in Inconsolata:bold 'Source Code Pro:italic' Ubuntu; do
  ./environment/bin/fc-match --format '%{file|basename} %{style[0]}\n' "$pattern"
done
