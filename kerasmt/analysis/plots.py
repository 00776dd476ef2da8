"""A released path to `kerasmt.plots`."""

from kerasmt.plots import attention, bleu_by_length, gates, learning_curves, sentence_vectors

__all__ = ["attention", "bleu_by_length", "gates", "learning_curves", "sentence_vectors"]
