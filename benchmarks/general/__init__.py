"""The general presets: their text, the races between designs, and the long run."""
