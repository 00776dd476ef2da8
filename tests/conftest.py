import gc
import os
import sys
from pathlib import Path

import pytest
import wrapt
from hypothesis import settings

import kerasmt  # noqa: F401 (it prepares the environment before TensorFlow reads it)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # traced graphs are millions of objects, and slow to search

ON_JAX = os.environ.get("KERAS_BACKEND") == "jax"
if ON_JAX:
    sys.modules.update(tensorflow=None, tensorflow_text=None)  # as if they were not installed
    os.environ.update(JAX_NUM_CPU_DEVICES="4", JAX_DISABLE_MOST_OPTIMIZATIONS="1")


@pytest.fixture(scope="session", autouse=True)
def programs_that_jax_has_compiled(tmp_path_factory):
    """Many tests build the same model again."""
    if ON_JAX:
        import jax

        jax.config.update("jax_compilation_cache_dir", str(tmp_path_factory.mktemp("jax")))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


def declare_devices(tf):
    """Replicas need logical devices, which must be declared before TensorFlow makes a tensor."""
    processor = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(
        processor, [tf.config.LogicalDeviceConfiguration()] * 4
    )


if not ON_JAX:
    wrapt.register_post_import_hook(declare_devices, "tensorflow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("tensorflow" if ON_JAX else "jax"):
        pytest.skip("it is for the other backend")


@pytest.fixture(scope="session")
def translator():
    """A small attention model that has learned to count in French. Do not train it further."""
    from tests import small

    return small.learned("attention", tokenizer="subword", lowercase=True)


@pytest.fixture(scope="session")
def preset(translator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("presets") / "counting"
    translator.save_to_preset(folder)
    return folder


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora, which are not part of the repository."""
    folder = os.environ.get("KERASMT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set KERASMT_DATA to a folder of the real corpora")
    return Path(folder).resolve()
