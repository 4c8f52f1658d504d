"""What is wrong in the papers: a file for each cause that changes a result, and the slips."""
