"""Each claim of the two papers, and each closed form of the library, with its check."""
