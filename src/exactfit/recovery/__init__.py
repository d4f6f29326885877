"""From a regression problem to a lattice, to candidates, to a verdict."""
