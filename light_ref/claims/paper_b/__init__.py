"""Paper B: *Growing descent of stochastic gradient with the generalized logistic map*."""
