#!/bin/sh
# Reprojects a point, and writes a format whose template is a data file.
set -eu

echo '9 50' | ./environment/bin/gdaltransform -s_srs EPSG:4326 -t_srs EPSG:25832 -output_xy
echo '{"type": "Point", "coordinates": [9, 50]}' >point.geojson
./environment/bin/ogr2ogr -f DXF point.dxf point.geojson
cksum point.dxf
