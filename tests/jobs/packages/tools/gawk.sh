#!/bin/sh
# Loads a compiled extension and a library file.
set -eu

./environment/bin/gawk --load ordchr --include join \
  'BEGIN { split("a b c", words); print ord("A"), join(words, 1, 3, "-") }'
