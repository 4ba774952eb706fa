"""Writes and reads a compressed variable."""

import netCDF4

with netCDF4.Dataset("series.nc", "w") as dataset:
    dataset.createDimension("time", 1000)
    dataset.createVariable("level", "i4", ["time"], compression="zlib")[:] = range(1000)
with netCDF4.Dataset("series.nc") as dataset:
    print(dataset["level"].filters()["zlib"], dataset["level"][::250])
