"""The grid points at which a quadratic form is least."""
