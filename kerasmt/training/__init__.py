"""The training step, its schedule, its callbacks and its spread over devices."""
