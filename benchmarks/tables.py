"""The RCTM paper's three tables: perplexity, perplexity with the source permuted, and rescoring.

    python -m benchmarks.tables
    python -m benchmarks.tables --output runs/commentary --train nc.en nc.fr \\
        --validation newstest2008.en newstest2008.fr --test newstest2009.en newstest2009.fr ...

With no files, it runs on Multi30k English-French. Run it again to resume.
"""

import argparse
import dataclasses
import functools
import random
from pathlib import Path
from typing import Any

import kerasmt
from benchmarks.runs import claim, markdown, remembered, trained
from kerasmt import ParallelCorpus
from kerasmt.rescoring.nbest import NBestLists

WORDS: dict[str, Any] = {"tokenizer": "word", "lowercase": True, "min_count": 3}
NETWORKS = {
    "rnn": "Recurrent language model",
    "rctm1": "RCTM I",
    "rctm2": "RCTM II",
    "cho": "Cho's encoder-decoder",
    "attention": "Attention",
}
# The paper's language model is its translators' recurrence with no source.
OPTIONS: dict[str, dict[str, Any]] = {"rnn": {"cell": "rnn", "tie_embeddings": False}}


@dataclasses.dataclass
class Experiment:
    folder: Path
    train: ParallelCorpus
    validation: ParallelCorpus
    tests: dict[str, ParallelCorpus]
    epochs: int = 5
    hidden_dim: int = 256
    n_best: int = 20
    output: str = "softmax"

    def network(self, name: str) -> Any:
        """Tokenizers depend on the training text alone, so every network learns the same ones."""
        task: Any = kerasmt.LanguageModel if name == "rnn" else kerasmt.Translator
        train, validation = (
            part.targets if name == "rnn" else part for part in (self.train, self.validation)
        )

        def build() -> Any:
            sizes = {"hidden_dim": self.hidden_dim, "output": self.output}
            options = WORDS | sizes | OPTIONS.get(name, {})
            model = task.from_corpus(train, name, seed=0, **options)
            model.backbone.optimizer_options = {}  # so that no network is tuned more than the rest
            model.compile(label_smoothing=0.0)  # smoothing would raise the perplexity
            return model

        fit = {"validation_data": validation, "epochs": self.epochs}
        return trained(task, self.folder / name, build, train, **fit)

    @functools.cached_property
    def systems(self) -> dict[str, Any]:
        networks = {title: self.network(name) for name, title in NETWORKS.items()}
        source, target = networks["RCTM I"].preprocessor.tokenizers().values()
        shared = {"source_tokenizer": source, "target_tokenizer": target}
        baselines = kerasmt.baselines
        return {
            "Kneser-Ney 5-gram": baselines.KneserNey.from_corpus(
                self.train.targets, tokenizer=target
            ),
            NETWORKS["rnn"]: networks[NETWORKS["rnn"]],
            "IBM 1": baselines.IBMModel1.from_corpus(self.train, **shared),
            "Fast-align IBM 2": baselines.IBMModel2.from_corpus(self.train, **shared),
        } | networks

    def on_each_set(self, measure: Any) -> dict[str, float]:
        sets = {"validation": self.validation} | self.tests
        return {name: float(measure(corpus)) for name, corpus in sets.items()}

    def perplexities(self) -> dict[str, dict[str, float]]:
        rows = {
            name: self.on_each_set(functools.partial(perplexity, system))
            for name, system in self.systems.items()
        }
        told = functools.partial(self.systems["RCTM II"].perplexity, length_term=False)
        return rows | {"RCTM II without its length term": self.on_each_set(told)}

    def permuted(self) -> dict[str, dict[str, float]]:
        return {
            name: self.on_each_set(functools.partial(kerasmt.permuted_perplexity, system))
            for name, system in self.systems.items()
            if hasattr(system, "source_tokenizer")
        }

    def lists(self, name: str, corpus: ParallelCorpus) -> NBestLists:
        path = self.folder / f"{name}.nbest"
        if not path.exists():
            found = self.systems["Attention"].candidates(
                corpus.sources, self.n_best, beam_size=self.n_best
            )
            marked = (
                [dataclasses.replace(c, text=with_unknown_marks(c.text)) for c in ranked]
                for ranked in found
            )
            kerasmt.write_nbest(path, NBestLists.from_candidates(marked))
        return kerasmt.read_nbest(path)

    def rescoring(self) -> dict[str, dict[str, float]]:
        """Weights are tuned on the validation lists, which come from the attention model."""
        rows: dict[str, dict[str, float]] = {}

        def report(rescorer: Any, lists: NBestLists, test: ParallelCorpus) -> Any:
            return rescorer.evaluate(lists, test.targets, sources=test.sources, lowercase=True)

        lists = {name: self.lists(name, test) for name, test in self.tests.items()}
        for name, test in self.tests.items():
            bounds = report(kerasmt.Rescorer({}), lists[name], test)
            rows.setdefault("Attention's first choice", {})[name] = bounds.first_best
            rows.setdefault("Oracle", {})[name] = bounds.oracle
        tuning = unranked(self.lists("validation", self.validation)), self.validation.targets
        for title, system, features in [
            ("A word penalty alone", None, []),
            ("RCTM I and a word penalty", "RCTM I", []),
            ("RCTM II and a word penalty", "RCTM II", []),
            ("Attention, RCTM II and a word penalty", "RCTM II", ["total"]),
        ]:
            models = {"model": self.systems[system]} if system else {}
            rescorer = kerasmt.Rescorer(models, features=features)
            rescorer.fit(*tuning, sources=self.validation.sources, lowercase=True)
            rows[title] = {
                name: report(rescorer, unranked(lists[name]), test).rescored
                for name, test in self.tests.items()
            }
        return rows

    def claim(self) -> None:
        corpora = {"train": self.train, "validation": self.validation} | self.tests
        sizes = {"epochs": self.epochs, "hidden_dim": self.hidden_dim, "n_best": self.n_best}
        # The default is left out, so that a run from before the option still resumes.
        layer = {} if self.output == "softmax" else {"output": self.output}
        fingerprints = {name: part.fingerprint() for name, part in corpora.items()}
        claim(self.folder, sizes | layer | fingerprints)

    def write(self) -> str:
        self.claim()
        tables = {
            "Perplexity": self.perplexities,
            "Perplexity, source permuted": self.permuted,
            "Lowercased BLEU": self.rescoring,
        }
        text = "\n".join(
            markdown(title, remembered(self.folder / f"{make.__name__}.json", make), digits=2)
            for title, make in tables.items()
        )
        (self.folder / "tables.md").write_text(text, encoding="utf-8")
        return text


def with_unknown_marks(translation: str) -> str:
    """Read again, "<unk>" would be three tokens. U+FFFD is one unknown token."""
    return translation.replace("<unk>", "\ufffd")


def unranked(lists: NBestLists) -> NBestLists:
    """Ties go to a list's first entry, so weights of zero would borrow the decoder's choice."""
    shuffler = random.Random(0)
    return NBestLists(
        dataclasses.replace(each, hypotheses=shuffler.sample(each.hypotheses, len(each.hypotheses)))
        for each in lists
    )


def perplexity(system: Any, corpus: ParallelCorpus) -> float:
    return system.perplexity(corpus if hasattr(system, "source_tokenizer") else corpus.targets)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    files: dict[str, Any] = {"nargs": "+", "type": Path, "metavar": "FILE"}
    parser.add_argument("--output", type=Path, default=Path("runs/tables"))
    parser.add_argument("--train", **files)
    parser.add_argument("--validation", **files)
    parser.add_argument("--test", action="append", help="Repeat it for several sets.", **files)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--hidden-dim", type=int, default=256)
    parser.add_argument("--n-best", type=int, default=20)
    parser.add_argument("--only", nargs="+", choices=NETWORKS, help="Train these, and stop.")
    options = parser.parse_args()

    given = [options.train, options.validation, options.test]
    if all(given):
        train, validation = (kerasmt.read_parallel(*paths) for paths in given[:2])
        tests = {paths[0].name: kerasmt.read_parallel(*paths) for paths in options.test}
        if len(tests) < len(options.test):
            parser.error("two test sets have one file name")
    elif any(given):
        parser.error("give all of --train, --validation and --test, or none")
    else:
        data = kerasmt.datasets.multi30k()
        train, validation, tests = data.train, data.validation, {"test 2016": data.test}
    sizes = options.epochs, options.hidden_dim, options.n_best
    experiment = Experiment(options.output, train, validation, tests, *sizes)
    experiment.claim()
    for name in options.only or []:
        experiment.network(name)
    if not options.only:
        print(experiment.write())


if __name__ == "__main__":
    main()
