"""The parts of `identify`: its library of constants, and the kinds of closed form."""
