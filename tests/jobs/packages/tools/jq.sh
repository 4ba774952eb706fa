#!/bin/sh
# Groups records by a regular expression's match.
set -eu

echo '["a1", "b2", "a3"]' |
  ./environment/bin/jq -c 'map(capture("(?<key>[a-z])(?<number>[0-9])")) | group_by(.key)'
