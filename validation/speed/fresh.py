"""Print the naive NumPy form's time over ours, in a process that has done nothing else."""

import sys

import numpy as np

import light_ref as lr

from .formulas import N_T, T, branched, gompertz, verhulst
from .measuring import best

if __name__ == "__main__":
    points, r, E, q = map(float, sys.argv[1:])
    t = np.random.default_rng(0).uniform(-5, 5, int(points))
    curve, formula = lr.Light(r=r, E=E, T=T, N_T=N_T, q=q), verhulst if q == 1 else gompertz
    print(best(lambda: branched(formula, np, t, r, E), 20) / best(lambda: curve(t), 20))
