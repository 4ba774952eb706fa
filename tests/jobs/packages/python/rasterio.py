"""Writes a GeoTIFF and reads it back in another projection."""

import numpy as np
import rasterio
from rasterio.vrt import WarpedVRT

shape = {"width": 4, "height": 4, "count": 1, "dtype": "uint8"}
place = {"crs": "EPSG:4326", "transform": rasterio.Affine(0.1, 0, 9, 0, -0.1, 50)}
with rasterio.open("grid.tif", "w", compress="zstd", **shape, **place) as target:
    target.write(np.arange(16, dtype="uint8").reshape(4, 4), 1)
with rasterio.open("grid.tif") as source, WarpedVRT(source, crs="EPSG:25832") as warped:
    print(warped.crs, warped.read(1).tolist())
