"""Compiles a function that calls BLAS, and has a second process load it from the cache."""

import subprocess
import sys

import numba
import numpy as np


@numba.njit(cache=True)
def squares(values):
    return np.dot(values, values)


print(squares(np.arange(10.0)), "cache hits:", squares.stats.cache_hits.total(), flush=True)
if len(sys.argv) == 1:
    subprocess.run([sys.executable, __file__, "again"], check=True)
