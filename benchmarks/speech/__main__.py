"""Word error rates after rescoring a recogniser's lists. The speech is synthetic.

    python -m benchmarks.speech

Run it again to resume. `KERASMT_DATA` must hold `general`, `newstest` and `tatoeba`. The voice and
the recogniser come from Hugging Face.
"""

import argparse
import functools
import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import permutation_test

import kerasmt
from benchmarks.peers import environment
from benchmarks.runs import claim, markdown, remembered, trained
from benchmarks.speech import transcripts
from benchmarks.speech.ctc import likeliest_texts
from benchmarks.speech.transcripts import Texts
from kerasmt.rescoring.nbest import Hypothesis, NBestList, NBestLists
from kerasmt.rescoring.sufficient_statistics import WordErrorRate

N_BEST = 100
# "RNN 500/10": 500 units, and one token for all the words that are seen fewer than 10 times.
SIZES: dict[str, Any] = {"tokenizer": "whitespace", "min_count": 10, "hidden_dim": 500}
PLAIN_CELL = {"cell": "rnn", "activation": "sigmoid", "tie_embeddings": False}
NETWORKS = {f"rnn-{seed}": PLAIN_CELL | {"seed": seed} for seed in range(3)} | {"lstm": {"seed": 0}}
DYNAMIC_RATES = (0.25, 0.5, 1.0, 2.0)
FIRST_BEST, FIVE_GRAM = "The recogniser's first choice", "5-gram"


def heard(sentences: Sequence[str], decibels: float, folder: Path) -> NBestLists:
    """Each sentence's list is kept as it is made."""
    with ExitStack() as stack:
        peer = functools.cache(lambda: stack.enter_context(environment.serving("recogniser.py")))

        def recognise(at: int) -> list[tuple[str, float]]:
            request = {"text": f"{sentences[at]}.", "decibels": decibels, "seed": at}
            answer = json.loads(peer()(json.dumps(request)))
            return likeliest_texts(np.array(answer["log_probs"]), answer["letters"], N_BEST)

        found = [
            remembered(folder / f"{at}.json", functools.partial(recognise, at))
            for at in range(len(sentences))
        ]
    return NBestLists(
        NBestList(at, [Hypothesis(text, total=total) for text, total in ranked])
        for at, ranked in enumerate(found)
    )


def network(name: str, texts: Texts, epochs: int, folder: Path) -> Any:
    options = SIZES | {"output": "class_factored"} | NETWORKS[name]
    build = functools.partial(kerasmt.LanguageModel.from_corpus, texts.train, "rnn", **options)
    fit = {"validation_data": texts.validation, "epochs": epochs}
    return trained(kerasmt.LanguageModel, folder / name, build, texts.train, **fit)


def systems(texts: Texts, options: argparse.Namespace) -> dict[str, Callable[[], Any]]:
    """The dynamic rate and the mixtures' weights are chosen on text that nobody says."""
    *plain, lstm = (network(name, texts, options.epochs, options.output) for name in NETWORKS)
    five_gram, larger = (
        kerasmt.baselines.KneserNey.from_corpus(text, tokenizer=lstm.tokenizer)
        for text in (texts.train, transcripts.europarl(options.europarl_lines))
    )
    trial = texts.validation[:500]
    rate = remembered(
        options.output / "rate.json",
        lambda: min(DYNAMIC_RATES, key=lambda rate: plain[0].dynamic(rate).perplexity(trial)),
    )

    def mixed(*models: Any) -> Callable[[], Any]:
        return lambda: kerasmt.Mixture([*models, larger]).fit(trial)

    return {
        FIVE_GRAM: lambda: five_gram,
        "RNN 500/10": lambda: plain[0],
        "RNN 500/10, dynamic": lambda: plain[0].dynamic(rate),
        "LSTM": lambda: lstm,
        "Europarl's 5-gram": lambda: larger,
        "5-gram and Europarl's": mixed(five_gram),
        "RNN 500/10 and Europarl's 5-gram": mixed(plain[0]),
        "RNN 500/10, dynamic, and Europarl's 5-gram": mixed(plain[0].dynamic(rate)),
        "Three RNNs and Europarl's 5-gram": mixed(*plain),
        "LSTM and Europarl's 5-gram": mixed(lstm),
    }


def rescored(build: Callable[[], Any], texts: Texts, tuning: Any, test: Any) -> dict[str, Any]:
    model = build()
    rescorer = kerasmt.Rescorer({"lm": model}).fit(tuning, texts.tuning, metric="wer")
    return {"perplexity": model.perplexity(texts.test), "chosen": rescorer.rerank(test)}


def word_errors(chosen: Sequence[str], references: Sequence[str]) -> np.ndarray:
    pairs = zip(chosen, references, strict=True)
    return np.array([WordErrorRate().counts(text, [reference])[0] for text, reference in pairs])


def p_value(errors: np.ndarray, others: np.ndarray) -> float:
    """How often swapping the two systems' sentences at random gives as large a difference."""
    test = permutation_test([errors - others], np.sum, permutation_type="samples", random_state=0)
    return float(test.pvalue)


def table(texts: Texts, options: argparse.Namespace) -> str:
    tuning, test = (
        heard(getattr(texts, part), options.decibels, options.output / part)
        for part in ("tuning", "test")
    )
    results = {FIRST_BEST: {"chosen": [each.hypotheses[0].text for each in test]}}
    for at, (name, build) in enumerate(systems(texts, options).items()):
        rescore = functools.partial(rescored, build, texts, tuning, test)
        results[name] = remembered(options.output / f"rescored-{at}.json", rescore)
    errors = {name: word_errors(result["chosen"], texts.test) for name, result in results.items()}
    words, rows = len(" ".join(texts.test).split()), {}
    for name, result in results.items():
        rows[name] = {"Word errors, %": 100 * errors[name].sum() / words}
        if name != FIRST_BEST:
            rows[name]["Perplexity"] = result["perplexity"]
        if name != FIVE_GRAM:
            rows[name]["p, against the 5-gram"] = p_value(errors[name], errors[FIVE_GRAM])
    oracle = kerasmt.Rescorer({}).evaluate(test, texts.test, "wer").oracle
    return markdown("System", rows | {"Oracle": {"Word errors, %": oracle}}, digits=3)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--output", type=Path, default=Path("runs/speech"))
    parser.add_argument("--spoken", type=int, default=800, help="Half tune, and half test.")
    parser.add_argument("--decibels", type=float, default=10.0, help="Of signal over noise.")
    parser.add_argument("--training-lines", type=int, default=200_000)
    parser.add_argument("--europarl-lines", type=int, default=1_200_000)
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    claim(options.output, {key: value for key, value in vars(options).items() if key != "output"})
    print(table(transcripts.news_commentary(options.training_lines, options.spoken), options))


if __name__ == "__main__":
    main()
