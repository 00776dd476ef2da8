"""A decoder as two ONNX graphs, one to encode and one for a step.

The search stays outside them: converted whole, its loop runs and gives wrong tokens.
"""

import contextlib
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import onnx
import tensorflow as tf
import tf2onnx
from keras import tree

from kerasmt.exports.onnx.loops import stop_carrying_constants
from kerasmt.kernels.tensors import Tensor
from kerasmt.models.backbone import Backbone
from kerasmt.runtime.graphs import STARTS
from kerasmt.search.averaging import mean_decoder
from kerasmt.search.decoder import log_probs_of

OPSET = 18
_CATCH_ERRORS = "TF2ONNX_CATCH_ERRORS"


def _named(prefix: str, structure: Any) -> dict[str, Tensor]:
    return {f"{prefix}_{at}": leaf for at, leaf in enumerate(tree.flatten(structure))}


def _spec(name: str, tensor: Tensor) -> tf.TensorSpec:
    """The number of rows varies, and an empty axis is there to grow."""
    return tf.TensorSpec([None, *(size or None for size in tensor.shape[1:])], tensor.dtype, name)


class DecoderFunctions:
    """`encode` and `step` as TensorFlow functions from named tensors to named tensors."""

    def __init__(self, backbones: Sequence[Backbone]) -> None:
        self._backbones = backbones
        self.encode = _function(self._encode, [tf.TensorSpec([None, None], tf.int32, "source_ids")])
        found = self.encode.get_concrete_function().structured_outputs
        specs = {"token_ids": tf.TensorSpec([None], tf.int32, "token_ids")}
        specs |= {name: _spec(name, found[name]) for name in sorted(found.keys() - STARTS)}
        while True:  # until the step can read what it writes
            self._names = list(specs)
            self.step = _function(self._step, list(specs.values()))
            grown = {}
            for output, tensor in self.step.get_concrete_function().structured_outputs.items():
                spec = specs.get(output.removeprefix("next_"))
                if spec and not spec.shape.is_compatible_with(tensor.shape):
                    shape = spec.shape.most_specific_compatible_shape(tensor.shape)
                    grown[spec.name] = tf.TensorSpec(shape, spec.dtype, spec.name)
            if not grown:
                break
            specs |= grown

    def _encode(self, source_ids: Tensor) -> dict[str, Tensor]:
        _, starts, memory = mean_decoder(self._backbones, source_ids).filled_in()
        tensors = _named("memory", memory) | _named("state", starts.state)
        return tensors | dict(zip(STARTS, starts[1:], strict=True))

    def _step(self, *inputs: Tensor) -> dict[str, Tensor]:
        given = dict(zip(self._names, inputs, strict=True))
        # This one gives the step and the structures. Its encoder is pruned from the graph.
        step, starts, memory = mean_decoder(self._backbones, tf.constant([[1, 0]])).filled_in()
        state, memory = (
            tree.pack_sequence_as(like, [given[name] for name in _named(prefix, like)])
            for prefix, like in (("state", starts.state), ("memory", memory))
        )
        scores, state = step(given["token_ids"], state, memory)
        changed = {
            name: leaf for name, leaf in _named("state", state).items() if leaf is not given[name]
        }
        return {"log_probs": log_probs_of(scores)} | {f"next_{k}": v for k, v in changed.items()}


def _function(function: Callable[..., Any], signature: list[tf.TensorSpec]) -> Any:
    return tf.function(function, input_signature=signature, autograph=False)


@contextlib.contextmanager
def _without_logs() -> Iterator[None]:
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@contextlib.contextmanager
def _without_copies() -> Iterator[None]:
    """To outlive an optimiser that fails, tf2onnx copies all the weights before it runs each."""
    was_set = _CATCH_ERRORS in os.environ
    os.environ.setdefault(_CATCH_ERRORS, "FALSE")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(_CATCH_ERRORS, None)


def converted(function: Any) -> onnx.ModelProto:
    def convert() -> onnx.ModelProto:
        with _without_logs():
            return tf2onnx.convert.from_function(function, function.input_signature, opset=OPSET)[0]

    try:
        with _without_copies():
            model = convert()
    except Exception:  # this time, an optimiser that fails is skipped
        model = convert()
    stop_carrying_constants(model.graph)
    return model
