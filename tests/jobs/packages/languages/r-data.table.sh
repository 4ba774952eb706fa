#!/bin/sh
# Writes a compressed table, reads it back through a child program and groups it.
set -eu

./environment/bin/Rscript - <<'EOF'
library(data.table)
fwrite(iris, "iris.csv.gz")
print(fread(cmd = "gzip -dc iris.csv.gz")[, .(length = mean(Petal.Length)), by = Species])
EOF
