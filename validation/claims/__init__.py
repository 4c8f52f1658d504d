"""Evidence for the ledger: its errata page, its figures, and how well it detects corruption."""
