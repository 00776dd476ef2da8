import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests import small
from tests.training import two_workers

pytestmark = [pytest.mark.slow, pytest.mark.tensorflow]


def own_network():
    for command in (["unshare", "-n"], ["unshare", "-rn"]):
        if shutil.which("unshare") and not subprocess.run([*command, "true"]).returncode:
            return command
    return pytest.skip("workers listen on every interface, and `unshare -n` is not permitted here")


def test_two_workers_survive_a_kill_and_end_with_the_one_device_model(tmp_path):
    command = [*own_network(), sys.executable, two_workers.__file__, tmp_path]
    done = subprocess.run(command, env=small.environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]

    model, corpus = two_workers.built()
    options = {"epochs": two_workers.EPOCHS, "batch_size": two_workers.BATCH_SIZE, "verbose": 0}
    expected = model.fit(corpus, **options).history["loss"]
    chief, other = (list(np.load(tmp_path / name / "weights.npz").values()) for name in "01")
    small.assert_same_weights(chief, other)
    small.assert_same_weights(chief, model.get_weights(), 1e-5)
    losses = json.loads((tmp_path / "1" / "history.json").read_text())["loss"]
    assert losses == pytest.approx(expected, rel=1e-5)
    assert (tmp_path / "0" / "written" / "model.weights.h5").exists()
    assert not (tmp_path / "1" / "written").exists()
