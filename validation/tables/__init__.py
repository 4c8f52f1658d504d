"""Evidence for `light-ref train` and the table reader."""
