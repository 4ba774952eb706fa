#!/bin/sh
# Compiles a function with the compiler and the flags in R's Makeconf.
set -eu

./environment/bin/Rscript - <<'EOF'
Rcpp::cppFunction("double squares(NumericVector x) { return sum(x * x); }")
print(squares(1:10))
EOF
