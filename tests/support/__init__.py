"""Shared by the end-to-end tests and the benchmarks. Needs only the standard library."""
