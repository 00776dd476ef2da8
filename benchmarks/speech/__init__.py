"""Mikolov's table of word error rates, on a real recogniser's lists of synthetic speech."""
