"""The model of `joeynmt_training.py`, at beam 5. Reads a JSON list a line, and answers with one.

The line `weights` gets the number of weights.
"""

import json
import os
import sys
from pathlib import Path

from joeynmt.config import load_config, parse_global_args
from joeynmt.prediction import predict, prepare

if __name__ == "__main__":
    os.chdir(sys.argv[1])
    options = parse_global_args(load_config(Path("config.yaml")), rank=0, mode="translate")
    model, _, _, stream = prepare(options, rank=0, mode="translate")
    for line in sys.stdin:
        if line.strip() == "weights":
            print(sum(weight.numel() for weight in model.parameters()), flush=True)
            continue
        stream.reset_cache()
        for source in sorted(json.loads(line), key=len):  # it does not sort a stream itself
            stream.set_item(source)
        found = predict(
            model, stream, options.device, n_gpu=0, args=options.test, autocast=options.autocast
        )
        print(json.dumps(found[2]), flush=True)
