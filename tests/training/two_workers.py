"""Trains with two worker processes, kills one, and starts both again.

Run it only in a network namespace of its own: TensorFlow listens on every interface.
"""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

PAIRS, EPOCHS, BATCH_SIZE, FATAL_STEP = 21, 3, 8, 5
_SET_FLAGS, _UP = 0x8914, 0x1


def built():
    import keras

    from tests import small

    model = small.task("feedforward", small.counting(PAIRS))
    model.compile(keras.optimizers.SGD(0.5, momentum=0.5, global_clipnorm=0.1))
    return model, small.counting(PAIRS).targets


def work(folder, dies):
    import tensorflow as tf

    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    import keras
    import numpy as np

    import kerasmt

    def die(batch, logs):
        if dies and model.optimizer.iterations.numpy() == FATAL_STEP:
            os.kill(os.getpid(), signal.SIGKILL)

    with strategy.scope():
        model, corpus = built()
    callbacks = [
        kerasmt.callbacks.Resume(folder / "written" / "state", every_minutes=0),
        kerasmt.callbacks.BestPreset(folder / "written"),
        keras.callbacks.LambdaCallback(on_train_batch_end=die),
    ]
    options = {"epochs": EPOCHS, "batch_size": BATCH_SIZE, "verbose": 0}
    pipeline = kerasmt.TextCorpus(corpus).to_dataset().shuffle(PAIRS).batch(BATCH_SIZE)
    history = model.fit(corpus, validation_data=pipeline, callbacks=callbacks, **options).history
    folder.mkdir(exist_ok=True)
    np.savez(folder / "weights.npz", *model.get_weights())
    (folder / "history.json").write_text(json.dumps(history))


def start(folder, index, port, dies=False):
    cluster = {"worker": [f"localhost:{port}", f"localhost:{port + 1}"]}
    config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
    command = [sys.executable, __file__, folder / str(index), "dies" if dies else "lives"]
    return subprocess.Popen(
        command, env=os.environ | {"TF_CONFIG": config, "no_proxy": "localhost"}
    )


def conduct(folder):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    workers = [start(folder, 0, 20000), start(folder, 1, 20000, dies=True)]
    try:
        assert workers[1].wait(300) == -signal.SIGKILL
        workers[0].kill()
        workers[0].wait()
        assert (folder / "0" / "written" / "state" / "state.npz").exists()
        workers = [start(folder, index, 20002) for index in (0, 1)]
        assert [worker.wait(300) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()


if __name__ == "__main__":
    if len(sys.argv) == 2:
        conduct(Path(sys.argv[1]))
    else:
        work(Path(sys.argv[1]), sys.argv[2] == "dies")
