#!/bin/sh
# Compiles, links and runs a Fortran program.
set -eu

cat >main.f90 <<'EOF'
program main
  integer :: a(2, 2) = reshape([1, 2, 3, 4], [2, 2])
  print '(4i4)', matmul(a, a)
end program
EOF
./environment/bin/x86_64-conda-linux-gnu-gfortran -o square main.f90
./square
