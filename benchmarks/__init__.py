"""Speed and quality, beside the peers. Run each with `python -m benchmarks.NAME`."""
