"""Writes a compressed data set and reads a slice of it."""

import h5py

with h5py.File("numbers.h5", "w") as file:
    file.create_dataset("numbers", data=range(1000), compression="gzip", shuffle=True)
with h5py.File("numbers.h5") as file:
    print(file["numbers"].compression, file["numbers"][::250])
