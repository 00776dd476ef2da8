"""Runs the kerasmt of the folder given. Reads a job's name a line, and answers when it is done."""

import functools
import sys
from typing import Any

if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    import kerasmt

    data = kerasmt.datasets.tatoeba()
    pairs, few = data.validation.sample(600), data.train.sample(3000)

    @functools.cache
    def preset(model: str) -> Any:
        translator = kerasmt.Translator.from_preset(f"{model}_tatoeba_en_fr")
        translator.prose = False
        return translator

    @functools.cache
    def untrained(score: str) -> Any:
        return kerasmt.Translator.from_corpus(few, score=score, seed=0)

    jobs = {
        "Attention, beam 5": lambda: preset("attention").translate(pairs.sources),
        "Attention, greedy": lambda: preset("attention").translate(pairs.sources, 1),
        "Attention, one at a time": lambda: list(
            map(preset("attention").translate, pairs.sources[:40])
        ),
        "Attention, 200 samples": lambda: preset("attention").candidates(
            pairs.sources[:10], method="sample", seed=0
        ),
        "Attention, scoring": lambda: preset("attention").score(few.sources, few.targets),
        "Cho, beam 5": lambda: preset("cho").translate(pairs.sources),
        "RCTM II, beam 5": lambda: preset("rctm2").translate(pairs.sources[:100]),
        "Training, dot attention": lambda: untrained("dot").fit(few, batch_tokens=2048, verbose=0),
        "Training, additive attention": lambda: untrained("additive").fit(
            few, batch_tokens=2048, verbose=0
        ),
    }
    for line in sys.stdin:
        if job := line.strip():
            jobs[job]()
        print(*jobs, sep="\t", flush=True)
