"""Numbers with proven error bounds. They know nothing of curves; `number.py` introduces them."""
