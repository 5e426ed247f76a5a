"""What to vary, the points to run, and the one executor that runs them."""
