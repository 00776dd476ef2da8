"""Released import paths. The code is in `evaluation`, `rescoring`, `baselines` and `plots`."""
