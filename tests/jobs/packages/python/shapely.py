"""Intersects shapes with GEOS."""

import shapely

overlap = shapely.Point(0, 0).buffer(2).intersection(shapely.box(0, 0, 3, 3))
print(overlap.geom_type, round(overlap.area, 6), overlap.bounds)
