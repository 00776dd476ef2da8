"""The tokenizers as Keras layers."""

from typing import Any

import keras_hub

from kerasmt._support.inherited import refused
from kerasmt._support.registry import register
from kerasmt._support.startup import require_tensorflow
from kerasmt.kernels.tensors import Tensor
from kerasmt.saving.parts import PartOfAPreset
from kerasmt.tokens import subwords, tokenizer, words
from kerasmt.tokens.token_ids import UNKNOWN


class Tokenizer(tokenizer.Tokenizer, PartOfAPreset, keras_hub.tokenizers.Tokenizer):
    """`encode` and `decode` work on Python values, and need no TensorFlow.

    `tokenize` and `detokenize` work on TensorFlow's tensors, and so in a graph or a pipeline.
    """

    preset_file = "tokenizer.json"
    quantize = stateless_call = compute_output_spec = refused(
        "It works on strings, and has no weights."
    )

    def __init__(self, lowercase: bool = False, **kwargs: Any) -> None:
        super().__init__(lowercase, **{"dtype": "int32"} | kwargs)
        self.built = True
        self._operations: Any = None

    @staticmethod
    def of(plain: tokenizer.Tokenizer) -> "Tokenizer":
        """The layer that does what a plain tokenizer does."""
        return _LAYERS[plain.kind].from_config(plain.get_config())

    def tokenize(self, inputs: Tensor) -> Tensor:
        """The ids of a string or a vector of strings, without end symbols."""
        return self.operations().tokenize(inputs)

    def detokenize(self, inputs: Tensor) -> Tensor:
        """A string for each row of ids. End symbols are dropped."""
        return self.operations().detokenize(inputs)

    def operations(self) -> Any:
        """The `tf.Module` behind those two, which a SavedModel must hold on to."""
        if self._operations is None:
            require_tensorflow("Tokenizing tensors")
            from kerasmt.text.operations import operations_of

            self._operations = operations_of(self)
        return self._operations

    def id_to_token(self, id: int) -> str:
        return self.get_vocabulary()[id]

    def token_to_id(self, token: str) -> int:
        vocabulary, first = self.get_vocabulary(), len(tokenizer.CONTROL_TOKENS)
        if token in vocabulary[first:]:  # a corpus's word may be spelled like a control token
            return vocabulary.index(token, first)
        return vocabulary.index(token) if token in vocabulary else UNKNOWN

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name} | super().get_config()


@register
class SubwordTokenizer(subwords.Subwords, Tokenizer):
    """Byte-pair pieces that give any text back as it came, Unicode composition aside.

    tokenizer = SubwordTokenizer.learn(["the cat sat", "the dog sat"], vocabulary_size=300)
    tokenizer.detokenize(tokenizer.tokenize(["the 猫 sat"]))
    """


@register
class WhitespaceTokenizer(words.SpacedTokens, Tokenizer):
    """For text that is already tokenized."""


@register
class WordTokenizer(words.Words, Tokenizer):
    """Words, with each punctuation mark split off."""


@register
class CharacterTokenizer(words.Characters, Tokenizer):
    """Unicode code points, spaces included."""


_LAYERS: dict[str, type[Tokenizer]] = {
    each.kind: each
    for each in (SubwordTokenizer, WhitespaceTokenizer, WordTokenizer, CharacterTokenizer)
}
