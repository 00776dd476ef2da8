"""Training: `inputs` become a `feed` of batches, and the `trainer` takes a `step` on each."""
