"""The base rules made fast: draw, the compiled kernel, the event record and the round driver."""
