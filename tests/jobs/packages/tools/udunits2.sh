#!/bin/sh
# Converts with the XML database of units.
set -eu

./environment/bin/udunits2 -H '3 furlong/fortnight' -W mm/s
