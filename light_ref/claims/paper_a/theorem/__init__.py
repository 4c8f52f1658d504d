"""Paper A, section 4.2 and Appendix A.2: Theorem 1, its assumptions and its speed."""
