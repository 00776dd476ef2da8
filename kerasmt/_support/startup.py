"""What must be in place before TensorFlow and Keras load, and quiet ways to load them."""

import functools
import importlib.util
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import ModuleType


def prepare() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    on_x86_linux = (sys.platform, platform.machine()) == ("linux", "x86_64")
    if on_x86_linux and "tensorflow" not in sys.modules:
        # TensorFlow turns oneDNN on for recent processors only. On older ones, every large tensor
        # then comes fresh from the kernel, and page faults take a sixth of a training step.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


@contextmanager
def native_stderr_discarded() -> Iterator[None]:
    sys.stderr.flush()
    saved = os.dup(2)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _quiet() -> AbstractContextManager[None]:
    """TensorFlow writes its first lines before it reads `TF_CPP_MIN_LOG_LEVEL`."""
    is_past = "keras_hub" in sys.modules or _is_light_install()
    wanted = os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "0"
    return nullcontext() if is_past or wanted else native_stderr_discarded()


def import_quietly(module: str) -> ModuleType:
    with _quiet():
        return importlib.import_module(module)


def _is_installed(module: str) -> bool:
    return bool(sys.modules[module] if module in sys.modules else importlib.util.find_spec(module))


def _is_light_install() -> bool:
    return not _is_installed("keras")


@contextmanager
def loading() -> Iterator[None]:
    """For a part of the package, which may import TensorFlow or be missing."""
    try:
        with _quiet():
            yield
    except ModuleNotFoundError as error:
        if _is_light_install():
            error.add_note("The light install lacks this part. Install all of kerasmt to use it.")
        raise


def require_full_install(what: str) -> None:
    if _is_light_install():
        raise ImportError(
            f"{what} needs TensorFlow, which the light install lacks. Install all of kerasmt, "
            "or translate with a general preset or a folder from `kerasmt export --format onnx`."
        )


def require_tensorflow(what: str) -> None:
    """Import TensorFlow and its operations on text, or say in one line what is wrong."""
    if not _is_installed("tensorflow"):
        raise ImportError(f"{what} needs TensorFlow, which is not installed.")
    try:
        import_quietly("tensorflow_text")
    except Exception as error:  # a mismatch is one of TensorFlow's errors, about a C++ symbol
        raise ImportError(
            f"TensorFlow Text is missing or does not match TensorFlow ({type(error).__name__}). "
            "Install both in one minor version, such as 2.22. On Windows, use WSL."
        ) from None


def _check_backend(backend: str) -> None:
    if backend not in ("tensorflow", "jax"):
        raise ImportError(
            f"Text needs KERAS_BACKEND=tensorflow or jax. {backend} runs backbones alone."
        )


def import_text_stack() -> None:
    """Import what tasks and their tokenizers need, or say in one line what is wrong with it."""
    require_full_install("This")
    if os.environ.get("TF_USE_LEGACY_KERAS", "").lower() in ("1", "true"):
        raise ImportError("kerasmt needs Keras 3. Unset TF_USE_LEGACY_KERAS.")
    _check_backend(os.environ.get("KERAS_BACKEND") or "tensorflow")
    if _is_installed("tensorflow"):  # KerasHub imports it on any backend
        require_tensorflow("Keras")
    try:
        _check_backend(import_quietly("keras").backend.backend())
    except ModuleNotFoundError as error:
        raise ImportError(
            f"Keras is set to a backend that needs {error.name}, which is not installed. "
            "Install it, or set KERAS_BACKEND to tensorflow or jax, whichever you have."
        ) from None
    import_quietly("keras_hub")


@functools.cache
def _first_process() -> int:
    return os.getpid()


def refuse_forked_child() -> None:
    """A fork copies none of the backend's threads, so the child would wait for them for ever."""
    if _first_process() != os.getpid():
        raise RuntimeError(
            "A model cannot run in a process that was forked after one was loaded. "
            'Use multiprocessing.get_context("spawn"), or load models only after the fork.'
        )
