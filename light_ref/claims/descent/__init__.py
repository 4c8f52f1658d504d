"""Where descent goes on separable data: Theorem 1 of paper A, and findings of our own."""
