"""The lattice route: embed the problem, feed it digits, and look at its short vectors."""
