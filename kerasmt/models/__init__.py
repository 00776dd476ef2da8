"""The backbones: one paper's equations each, on token ids."""

from kerasmt.models.attention import AttentionEncoderDecoder
from kerasmt.models.backbone import Backbone, Starts
from kerasmt.models.cho import ChoEncoderDecoder
from kerasmt.models.feedforward import FeedForwardLanguageModel
from kerasmt.models.language_backbone import LanguageBackbone
from kerasmt.models.rctm1 import RCTM1
from kerasmt.models.rctm2 import RCTM2
from kerasmt.models.rnn import RNNLanguageModel

# A backbone that is listed here has a name in `from_corpus` and in the commands, and the contract
# tests cover it.
TRANSLATION_BACKBONES: dict[str, type[Backbone]] = {
    "attention": AttentionEncoderDecoder,
    "cho": ChoEncoderDecoder,
    "rctm1": RCTM1,
    "rctm2": RCTM2,
}
LANGUAGE_BACKBONES: dict[str, type[Backbone]] = {
    "rnn": RNNLanguageModel,
    "feedforward": FeedForwardLanguageModel,
}

__all__ = [
    "RCTM1",
    "RCTM2",
    "AttentionEncoderDecoder",
    "Backbone",
    "ChoEncoderDecoder",
    "FeedForwardLanguageModel",
    "LanguageBackbone",
    "RNNLanguageModel",
    "Starts",
]
