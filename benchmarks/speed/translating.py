"""The Tatoeba attention preset's speed: starting up, and one sentence."""

import json
import subprocess
import sys

import kerasmt
from benchmarks.peers.environment import serving
from benchmarks.speed.rounds import Figures, alternate, spread, timed
from recipes.tatoeba import TATOEBA_PRESET

SENTENCE = "Where did you put my keys?"


def start(rounds: int) -> Figures:
    commands = {
        "import": ["-c", "import keras_hub"],
        "--help": ["-m", "kerasmt", "--help"],
        "list": ["-m", "kerasmt", "list"],
        "translate": ["-m", "kerasmt", "translate", "--model", TATOEBA_PRESET, "--raw", SENTENCE],
    }
    sides = {
        name: timed(subprocess.run, [sys.executable, *command], check=True, capture_output=True)
        for name, command in commands.items()
    }
    seconds = alternate(sides, rounds)
    baseline = seconds.pop("import")
    return {
        f"`kerasmt {name}`, in times `import keras_hub`": spread(values, baseline)
        for name, values in seconds.items()
    }


def latency(rounds: int) -> Figures:
    translator = kerasmt.Translator.from_preset(TATOEBA_PRESET)
    with serving("t5.py") as ask:
        sides = {
            "t5-small": timed(ask, json.dumps([SENTENCE])),
            "kerasmt": timed(translator.translate, SENTENCE, prose=False),
        }
        seconds = alternate(sides, 5 * rounds)
    return {
        f"One sentence, milliseconds: {name}": spread([1000 * value for value in values])
        for name, values in seconds.items()
    } | {"One sentence, times quicker than t5-small": spread(*seconds.values())}
