#!/bin/sh
# Compiles with the wrapper and runs two ranks.
set -eu

cat >main.c <<'EOF'
#include <mpi.h>
#include <stdio.h>
int main(void) {
  int rank, one = 1, total;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Reduce(&one, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks\n", total);
  return MPI_Finalize();
}
EOF
# libfabric needs a newer C library than the sysroot has.
./environment/bin/mpicc -Wl,--allow-shlib-undefined -o count main.c
./environment/bin/mpiexec -n 2 ./count
