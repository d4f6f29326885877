"""Any number that a user brings, as an exact value and an error; and printing."""
