"""The `light-ref` command: argument parsing and printing only."""
