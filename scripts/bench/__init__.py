"""Side-by-side benchmarks. Run them with scripts/bench.sh."""
