"""The interface between one paper's equations and everything else."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import keras
import numpy as np
from keras import ops, tree

from kerasmt._support.inherited import refused
from kerasmt._support.internals import all_layers
from kerasmt._support.startup import refuse_forked_child
from kerasmt.kernels.tensors import ON_TENSORFLOW, Nested, Tensor, require_tensorflow_backend
from kerasmt.layers.output import SoftmaxOutput
from kerasmt.layers.sequences import masked_mean, sentence_lengths
from kerasmt.models import outline
from kerasmt.models.adapting import Adaptable
from kerasmt.models.configuration import KERAS_OPTIONS, complete_options
from kerasmt.models.symbolic import takes_keras_inputs
from kerasmt.saving import vocabularies as weights_files
from kerasmt.saving.parts import PartOfAPreset


class Starts(NamedTuple):
    """The ways in which the translation of each source may begin.

    Attributes:
        state: Tensors with a row for each start. The starts of one source are adjacent.
        log_prior: Shape (batch, starts). None means one start, which is certain.
        length: Shape (batch, starts): the number of tokens before the end symbol, if it is forced.
        token_ids: Shape (batch, starts): what the first step reads, if not the end symbol.
    """

    state: Nested
    log_prior: Tensor | None = None
    length: Tensor | None = None
    token_ids: Tensor | None = None


@contextmanager
def _recognisable_default_policy() -> Iterator[keras.DTypePolicy]:
    """A layer that is given no `dtype` takes this very object, unlike one that names the same."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(keras.DTypePolicy(before.name))
    try:
        yield keras.config.dtype_policy()
    finally:
        keras.config.set_dtype_policy(before)


class _RecordsOptions(type):
    """Spares every backbone its own `get_config`, and the passing of `dtype` to each layer."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        refuse_forked_child()
        options = complete_options(cls, args, kwargs)
        with _recognisable_default_policy() as default:
            backbone = super().__call__(**options)
            backbone._finish({k: v for k, v in options.items() if k not in KERAS_OPTIONS}, default)
        return backbone


class Backbone(PartOfAPreset, Adaptable, metaclass=_RecordsOptions):
    """A language model that is conditioned on a source, with two views of the same weights.

    `call` reads whole sentences, for training and scoring. `encode`, `initial_state` and `step`
    read one token at a time, for search. Both return features, which `output_layer` turns into
    probabilities. A row of ids is a sentence and then 0, which ends it and pads the row.

    A subclass takes `source_vocabulary_size` and `target_vocabulary_size`, sets `output_layer`, and
    writes those four methods. Its constructor's arguments are saved for it.
    `kerasmt.testing.check_backbone` tests the result. `trace` shows what `call` gives to
    `kerasmt.layers.show`, and its features as `"decoder"` unless something else has that name.
    """

    output_layer: SoftmaxOutput

    preset_file = "config.json"

    # What a task compiles with, unless it is told otherwise.
    peak_learning_rate = 0.003
    label_smoothing = 0.1
    small_corpus_options: ClassVar[dict[str, float]] = {}  # for the default optimiser

    vocabularies = ""  # a digest, once a task has given it tokenizers
    save_weights, load_weights = weights_files.save_weights, weights_files.load_weights

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        """Features that predict each of `inputs["target_ids"]`, given `inputs["source_ids"]`.

        The result has shape (batch, target length, features). An output layer that needs more, such
        as the source's ids, may be given a tuple of such tensors, here and by `step`.
        """
        raise NotImplementedError

    def encode(self, source_ids: Tensor) -> Nested:
        """The memory: all that decoding needs of the sources, as tensors with a row for each."""
        raise NotImplementedError

    def initial_state(self, memory: Nested) -> Starts:
        raise NotImplementedError

    def fixed_state(self, memory: Nested, room: int) -> Starts:
        """`initial_state`, in shapes that serve for `room` steps and depend on no value.

        JAX compiles a search only for such a state, and runs any other slowly.
        """
        return self.initial_state(memory)

    def step(self, token_ids: Tensor, state: Nested, memory: Nested) -> tuple[Tensor, Nested]:
        """Read one token for each hypothesis. Return the next token's features, and the state.

        The memory keeps one row for each source. Every source has equally many hypotheses, in
        adjacent rows of `token_ids` and `state`. A tensor of the state may grow from step to step.
        One that is returned untouched is a constant, which search does not reorder.
        """
        raise NotImplementedError

    def log_prior(self, inputs: dict[str, Tensor]) -> Tensor:
        """The log prior of the start that each target takes, shape (batch,)."""
        return ops.zeros(ops.shape(inputs["target_ids"])[:1], "float32")

    @takes_keras_inputs
    def sentence_vectors(self, source_ids: Tensor) -> Tensor:
        """One vector for each source: the memory's first tensor, or its mean over the words."""
        first = tree.flatten(self.encode(source_ids))[0]
        return first if len(first.shape) == 2 else masked_mean(first, sentence_lengths(source_ids))

    def alignments(self, inputs: dict[str, Tensor]) -> Tensor:
        """How much each target position reads each source position: (batch, target, source)."""
        raise ValueError(f'{type(self).__name__} does not align words. Use model="attention".')

    def gates(self, source_ids: Tensor) -> Tensor:
        """The encoder's update and reset gates at each source token: (batch, source, 2, units)."""
        raise ValueError(f"This {type(self).__name__} has no gated recurrent encoder.")

    def summary(self, *arguments: Any, **options: Any) -> None:
        """List the parts, with the shapes of their outputs and the parts that each reads."""
        keras.Model.summary(self.diagram() if ON_TENSORFLOW else self, *arguments, **options)

    def diagram(self) -> keras.Model:
        """A model with a box for each part, which `keras.utils.plot_model` can draw."""
        require_tensorflow_backend("A diagram")
        return outline.diagram(self)

    @property
    def token_embedding(self) -> keras.Layer | None:
        """The word vectors of the target, or of a language model's one language."""
        names = ("_token_embedding", "target_embedding", "embedding")
        return next((getattr(self, name) for name in names if hasattr(self, name)), None)

    @token_embedding.setter
    def token_embedding(self, layer: keras.Layer) -> None:
        self._token_embedding = layer

    export = refused("It knows only token ids. Export the task that holds it.")
    get_quantization_layer_structure = refused('Only quantize("int8") is supported.')

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in {"encode", "sentence_vectors"} & vars(cls).keys():
            setattr(cls, name, takes_keras_inputs(vars(cls)[name]))

    def _finish(self, options: dict[str, Any], default_policy: keras.DTypePolicy) -> None:
        if not isinstance(getattr(self, "output_layer", None), SoftmaxOutput):
            raise TypeError(
                f"{type(self).__name__} must set output_layer to a kerasmt.layers.SoftmaxOutput."
            )
        # As text, so that Keras does not take a cell among the options for one of the layers.
        self._options_json = json.dumps(keras.saving.serialize_keras_object(options))
        if self.dtype_policy.variable_dtype != "float32":
            raise ValueError('Weights are float32: dtype is "float32" or a "mixed_" policy.')
        self.provenance: dict[str, str] = {}
        self.optimizer_options: dict[str, float] = {}  # for the "auto" optimiser
        self.built = True
        if not all(layer.built for layer in all_layers(self)):
            ids = np.array([[1, 0]], "int32")
            self({"source_ids": ids, "target_ids": ids})
        outline.name_parts(self)
        for layer in all_layers(self):
            if layer.dtype_policy is default_policy or layer.dtype_policy is self.dtype_policy:
                layer.dtype_policy = self.dtype_policy
            else:
                layer.has_own_dtype = True  # training leaves it alone, too

    @property
    def options(self) -> dict[str, Any]:
        """The constructor's arguments, serialised."""
        return json.loads(self._options_json)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.options

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**keras.saving.deserialize_keras_object(config))

    def get_build_config(self) -> None:
        return None


_Backbone = TypeVar("_Backbone", bound=Backbone)


def copy_without_dropout(backbone: _Backbone) -> _Backbone:
    """A trainable twin whose training path gives the values of the plain one."""
    config = backbone.get_config() | {"trainable": True}
    copy = type(backbone).from_config(config | {"dropout": 0.0} if "dropout" in config else config)
    if backbone.lora_rank:
        copy.enable_lora(*backbone.adaptations()["lora"])
        copy.trainable = True
    copy.set_weights(backbone.get_weights())
    return copy
