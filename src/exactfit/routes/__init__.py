"""The ways to propose a vector or to hand in a proof. `table` lists them."""
