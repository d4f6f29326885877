"""What a call returns, and its forms: words, formulas, JSON and pictures."""
