import os
import platform
import subprocess
import sys

import pytest

import kerasmt
from kerasmt._support import startup


def test_a_missing_tensorflow_text_is_one_clear_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow_text", None)
    with pytest.raises(ImportError, match=r"^TensorFlow Text is missing.*WSL\.$"):
        startup.import_text_stack()


@pytest.mark.parametrize(
    ("name", "value"), [("TF_USE_LEGACY_KERAS", "1"), ("KERAS_BACKEND", "torch")]
)
def test_a_setting_that_cannot_work_is_named(name, value):
    command = [sys.executable, "-c", "import kerasmt; kerasmt.Translator"]
    done = subprocess.run(command, env=os.environ | {name: value}, capture_output=True, text=True)
    assert name in done.stderr.splitlines()[-1]


def test_a_part_that_the_light_install_lacks_says_so(monkeypatch):
    monkeypatch.setattr(startup, "_is_light_install", lambda: True)
    monkeypatch.setitem(sys.modules, "kerasmt.rescoring.rescorer", None)
    monkeypatch.delitem(vars(kerasmt), "Rescorer", raising=False)  # an earlier test may load it
    with pytest.raises(ModuleNotFoundError, match="Install all of kerasmt"):
        kerasmt.Rescorer({})


def test_every_public_name_loads():
    assert all(getattr(kerasmt, name) for name in kerasmt.__all__)


@pytest.mark.parametrize(
    ("machine", "given", "expected"),
    [("x86_64", {}, "1"), ("x86_64", {"TF_ENABLE_ONEDNN_OPTS": "0"}, "0"), ("aarch64", {}, None)],
)
def test_onednn_is_on_for_x86_unless_the_user_chose(machine, given, expected, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(given))
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.delitem(sys.modules, "tensorflow")
    startup.prepare()
    assert os.environ.get("TF_ENABLE_ONEDNN_OPTS") == expected
