"""A released path to `kerasmt.baselines.mixture`."""

from kerasmt.baselines.mixture import Mixture

__all__ = ["Mixture"]
