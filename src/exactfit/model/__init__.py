"""What is asked: the equations that a vector must fit, and the prior that it must suit."""
