import sys

import pytest

import kerasmt


def test_a_missing_tensorflow_text_is_one_clear_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow_text", None)
    with pytest.raises(ImportError, match=r"^TensorFlow Text is missing.*WSL\.$"):
        kerasmt.Translator.from_preset("any")


def test_every_public_name_loads():
    assert all(getattr(kerasmt, name) for name in kerasmt.__all__)
