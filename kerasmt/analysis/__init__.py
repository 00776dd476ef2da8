"""Measuring, mixing and rescoring."""
