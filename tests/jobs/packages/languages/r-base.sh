#!/bin/sh
# Fits a model to a bundled data set, starts a second R and draws a plot.
set -eu

./environment/bin/Rscript - <<'EOF'
print(round(coef(lm(mpg ~ wt + hp, data = mtcars)), 4))
print(format(as.POSIXct("2024-07-01", tz = "UTC"), tz = "Europe/Berlin", usetz = TRUE))
print(unlist(parallel::parLapply(parallel::makeCluster(1), 1:3, factorial)))
pdf("plot.pdf")
plot(pressure)
invisible(dev.off())
print(readChar("plot.pdf", 5))
EOF
