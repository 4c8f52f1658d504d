"""Paper A: *Why to "grow" and "harvest" deep learning models?*, arXiv:2008.03501."""
