"""`Simulator` and `Batch`: argument checks, and views of the simulation."""
