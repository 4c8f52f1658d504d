"""The numbers that set up paper A's experiments (§5.1)."""

BLOB_CENTRES = ((-0.75, 2.25), (1.0, 2.0))

# The search grid, of which the paper gives only the ranges. These values of r and E are the ones
# that its tables' means fit: see `light-ref verify A.tables.grid`.
GRID_R = (0.1, 4.08, 8.06, 12.04, 16.02)
GRID_E = (0.0, 4.0, 8.0, 12.0, 16.0)
GRID_T = (0.1, 10.05, 20.0)
GRID_ANCHOR = (0.2, 0.5, 0.8)
