"""The tools for Theorem 1 of paper A: the margin, the step that is safe, and the flow."""
