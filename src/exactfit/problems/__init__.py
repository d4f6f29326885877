"""Other problems, each a thin layer on the solver."""
