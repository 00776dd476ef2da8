"""Every private name of Keras, KerasHub and TensorFlow that we depend on.

Each has a test in `tests/test_internals.py`, which fails if the name moves upstream.
"""

import io
import itertools
from typing import Any

import keras
from keras.src.saving import saving_lib
from keras_hub.src.utils.python_utils import classproperty as classproperty

_UNUSED_COLLECTIVE_KEYS = itertools.count(1000, 100)


def all_layers(layer: keras.Layer) -> list[keras.Layer]:
    """The layer and every layer inside it."""
    return layer._flatten_layers()


def write_weights(model: keras.Model, file: io.BytesIO) -> None:
    """`save_weights`, which takes only a path."""
    store = saving_lib.H5IOStore(file, mode="w")
    saving_lib._save_state(model, store, None, inner_path="", visited_saveables=set())
    store.close()


def compiled_metrics(model: keras.Model) -> Any:
    """What `compile(metrics=...)` built, or None."""
    return model._compile_metrics


def forget_compiled_metrics(model: keras.Model) -> None:
    """`compile` keeps the last call's metrics when it is given none."""
    model._compile_metrics = None


def forget_initial_epoch(model: keras.Model) -> None:
    """`fit` prefers the epoch that `BackupAndRestore` once set to its own `initial_epoch`."""
    model._initial_epoch = None


def pop_validation_flag(options: dict[str, Any]) -> bool:
    """Whether these options of `evaluate` come from `fit`."""
    return options.pop("_use_cached_eval_dataset", False)


def first_moment(adam: keras.optimizers.Adam, variable: Any) -> tuple[int, keras.Variable]:
    """A weight's place among those that Adam was built with, and its mean gradient."""
    index = adam._get_variable_index(variable)
    return index, adam._momentums[index]


class SkipsSymbolicBuild:
    """For a model that is built already. Keras's own attempt fails with several workers."""

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        pass


class SkipsGradientSum:
    """For an optimiser whose gradients have been summed over the replicas already."""

    def _all_reduce_sum_gradients(self, grads_and_vars: Any) -> Any:
        return grads_and_vars


def use_unique_collective_keys(mirrored_strategy: Any) -> None:
    """Every MirroredStrategy numbers its reductions alike, so a process's second one crashes."""
    inner = mirrored_strategy.extended
    chosen_by_user = inner._cross_device_ops is not inner._collective_ops
    if not (inner._collective_key_base or chosen_by_user):
        inner._collective_key_base = next(_UNUSED_COLLECTIVE_KEYS)
        inner._collective_ops = inner._make_collective_ops_with_fallbacks()
        inner._cross_device_ops = inner._collective_ops
