"""The parts that backbones are made of. All run on Keras's TensorFlow and JAX backends."""

from kerasmt.layers.class_factored import ClassFactoredOutput
from kerasmt.layers.convolutions import (
    ConvolutionalNGramModel,
    ConvolutionalSentenceModel,
    InverseConvolutionalNGramModel,
)
from kerasmt.layers.embedding import TokenEmbedding
from kerasmt.layers.output import SoftmaxOutput
from kerasmt.layers.recurrence import Recurrence
from kerasmt.layers.sequences import END, previous_tokens, sentence_mask
from kerasmt.layers.showing import show

__all__ = [
    "END",
    "ClassFactoredOutput",
    "ConvolutionalNGramModel",
    "ConvolutionalSentenceModel",
    "InverseConvolutionalNGramModel",
    "Recurrence",
    "SoftmaxOutput",
    "TokenEmbedding",
    "previous_tokens",
    "sentence_mask",
    "show",
]
