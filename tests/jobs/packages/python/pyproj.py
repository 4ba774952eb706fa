"""Transforms a point between two systems in PROJ's database."""

import pyproj

transformer = pyproj.Transformer.from_crs(4326, 25832)
print(transformer.target_crs.name, [round(value, 2) for value in transformer.transform(50, 9)])
