"""Measuring translations: metrics, references and comparisons between systems."""
