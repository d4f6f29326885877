"""The grid points nearest to noisy data: `least_squares` and `nearest_integers`."""
