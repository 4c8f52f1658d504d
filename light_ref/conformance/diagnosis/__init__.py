"""Name the cause of a function's failures."""
