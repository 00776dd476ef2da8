"""The count-based models that the neural ones were first measured against."""

from kerasmt.baselines.ibm import IBMModel1, IBMModel2
from kerasmt.baselines.kneser_ney import KneserNey
from kerasmt.baselines.loading import is_baseline_file, load

__all__ = ["IBMModel1", "IBMModel2", "KneserNey", "is_baseline_file", "load"]
