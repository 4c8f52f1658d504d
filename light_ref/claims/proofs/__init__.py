"""Proofs for all parameters. This package needs SymPy, and is imported only to prove."""
