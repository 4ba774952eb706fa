#!/bin/sh
# Gathers objects from two Python processes that mpiexec starts.
set -eu

cat >gather.py <<'EOF'
from mpi4py import MPI

if ranks := MPI.COMM_WORLD.gather({"rank": MPI.COMM_WORLD.rank}):
    print(ranks)
EOF
./environment/bin/mpiexec -n 2 ./environment/bin/python gather.py
