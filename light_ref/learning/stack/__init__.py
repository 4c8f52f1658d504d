"""The fast form of `descent.step`: many runs advance together, along a leading axis.

No number crosses that axis, each run's products are BLAS calls of their own, and every choice
that affects rounding depends on the run alone. So a run has the same bits in any stack, unless
the BLAS orders its sums by memory alignment.
"""
