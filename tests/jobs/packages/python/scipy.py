"""Calls LAPACK and an optimizer, and samples with direction numbers from a data file."""

from scipy import linalg, optimize, stats

print(linalg.eigvalsh([[2, 1], [1, 3]]).round(6))
print(optimize.linprog([-1, -2], A_ub=[[1, 1], [0, 1]], b_ub=[4, 3]).x)
print(stats.qmc.Sobol(3, scramble=False).random(4))
