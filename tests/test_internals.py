"""Each private name that we use still does upstream what we rely on."""

import io
import re

import keras
import numpy as np
import pytest
import tensorflow as tf

from kerasmt._support import internals
from tests import small

X = np.ones((4, 2), "float32")


class Plain(keras.Model):
    def __init__(self):
        super().__init__()
        self.inner = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2)])
        self(X)
        self.compile("sgd", "mse", run_eagerly=True)

    def call(self, x):
        return self.inner(x)


def test_all_layers_reaches_nested_ones():
    model = Plain()
    assert {model, model.inner, model.inner.layers[0]} <= set(internals.all_layers(model))


def test_weights_written_to_memory_load_as_a_weights_file(tmp_path):
    model, other, file = Plain(), Plain(), io.BytesIO()
    internals.write_weights(model, file)
    (tmp_path / "a.weights.h5").write_bytes(file.getvalue())
    other.load_weights(tmp_path / "a.weights.h5")
    small.assert_same_weights(other.get_weights(), model.get_weights())


def test_compiled_metrics_are_found_and_forgotten():
    model = Plain()
    model.compile("sgd", "mse", metrics=["mae"], run_eagerly=True)
    internals.compiled_metrics(model).update_state(X, X + 2)
    assert internals.compiled_metrics(model).result() == {"mae": 2}
    internals.forget_compiled_metrics(model)
    assert list(model.evaluate(X, X, verbose=0, return_dict=True)) == ["loss"]


def test_a_restored_initial_epoch_is_forgotten():
    model = Plain()
    model._initial_epoch = 2
    assert model.fit(X, X, epochs=3, verbose=0).epoch == [2]
    internals.forget_initial_epoch(model)
    assert model.fit(X, X, epochs=3, verbose=0).epoch == [0, 1, 2]


def test_backup_and_restore_leaves_its_epoch_where_we_look(tmp_path):
    def backup():
        return keras.callbacks.BackupAndRestore(tmp_path, delete_checkpoint=False)

    model = Plain()
    model.fit(X, X, epochs=2, callbacks=[backup()], verbose=0)
    model.fit(X, X, epochs=2, callbacks=[backup()], verbose=0)
    assert internals.restored_epoch(model) == 2


def test_keras_still_sums_gradients_in_the_method_that_we_override(monkeypatch):
    calls, model = [], Plain()
    monkeypatch.setattr(
        type(model.optimizer), "_all_reduce_sum_gradients", lambda _, g: calls.append(1) or g
    )
    model.fit(X, X, verbose=0)
    assert calls


def test_a_layer_that_was_called_takes_a_new_weight_only_while_unlocked():
    layer = Plain().inner.layers[0]
    with internals.state_unlocked(layer):
        layer.add_weight((1,))
    with pytest.raises(ValueError, match="cannot add new elements"):
        layer.add_weight((1,))


def test_the_first_moment_is_adam_s_mean_gradient():
    adam, weights = keras.optimizers.Adam(beta_1=0.5), Plain().trainable_weights
    adam.apply([tf.fill(weight.shape, 4.0) for weight in weights], weights)
    index, moment = internals.first_moment(adam, weights[1])
    assert (index, moment.numpy().tolist()) == (1, [2, 2])


def test_a_class_property_reads_the_class():
    class Named:
        name = internals.classproperty(lambda cls: cls.__name__)

    assert Named.name == "Named"


def test_two_mirrored_strategies_get_different_collective_keys():
    strategies = [tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]) for _ in range(2)]
    before = strategies[0].extended._cross_device_ops
    for strategy in strategies:
        internals.use_unique_collective_keys(strategy)
    first, second = (strategy.extended for strategy in strategies)
    assert first._collective_key_base != second._collective_key_base
    assert first._get_cross_device_ops(tf.ones(())) is first._collective_ops is not before


def test_no_other_module_imports_private_code():
    private = re.compile(r"\b(keras|keras_hub)\.src\b|\btensorflow\.python\b")
    files = (small.ROOT / "kerasmt").rglob("*.py")
    assert [f.name for f in files if private.search(f.read_text("utf-8"))] == ["internals.py"]
