"""Each feature through each interface, on a small and a large input, beside its peer."""

import os
import sys

# Users have compiled bytecode. Without it, TensorFlow takes twice as long to start.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
