"""Lattice reduction, enumeration and exact products. Knows nothing of regression."""
