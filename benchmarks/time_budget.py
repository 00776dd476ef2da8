"""BLEU after so many minutes on Multi30k with default settings, beside the first release.

    python -m benchmarks.time_budget [--model attention] [--minutes 10]

Run it with nothing else running. The two sides train one after the other.
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.children import measure
from benchmarks.runs import markdown
from benchmarks.speed.against_release import CHECKOUT, released_tree
from benchmarks.speed.rounds import processor

RELEASE = "49a2c04"

_PROGRAM = """
import json, sys
tree, name, minutes = sys.argv[1:]
sys.path.insert(0, tree)
import kerasmt
data = kerasmt.datasets.multi30k()
model = kerasmt.Translator.from_corpus(data.train, name, seed=0)
history = model.fit(data.train, minutes=float(minutes), verbose=0)
validation, test = (kerasmt.evaluate(model, part) for part in (data.validation, data.test))
scores = {"Validation BLEU": validation.bleu, "Test BLEU": test.bleu, "Test chrF": test.chrf}
print("Result:", json.dumps({"Epochs begun": len(history.epoch)} | scores))
"""


def trained(tree: Path, model: str, minutes: float) -> dict[str, float]:
    cost = measure([sys.executable, "-c", _PROGRAM, tree, model, str(minutes)])
    result = cost.output.rpartition("Result:")[2].splitlines()[0]
    return json.loads(result) | {"Peak memory, GB": cost.megabytes / 1000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="attention")
    parser.add_argument("--minutes", type=float, default=10.0)
    options = parser.parse_args()
    with released_tree(RELEASE) as release:
        trees = {RELEASE: release, "This checkout": CHECKOUT}
        rows = {name: trained(tree, options.model, options.minutes) for name, tree in trees.items()}
    print(processor(), markdown("Code", rows), sep="\n\n")


if __name__ == "__main__":
    main()
