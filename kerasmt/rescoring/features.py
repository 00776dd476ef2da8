"""What is known of each hypothesis: the decoder's scores, the models' scores and two counts."""

import inspect
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from kerasmt.baselines.word_list import UNKNOWN_ID, encode
from kerasmt.rescoring.hypotheses import NBestLists, one_for_each_list
from kerasmt.tokens.sentence_sums import sum_by_sentence

TOTAL = "total"
WORD_PENALTY = "word_penalty"
LIST_PREFIX = "list."
UNKNOWN_SUFFIX = ".unknown_words"
MAX_LIST_FEATURES = 200
IMPOSSIBLE = -1e6  # stands for a score of minus infinity, which no weight could be applied to

Texts = Iterable[str] | Mapping[Any, str]


def takes_sources(name: str, model: Any) -> bool:
    """Whether the model has `score(sources, targets)` or `score(sentences)`."""
    if not callable(getattr(model, "score", None)):
        raise TypeError(f"The model {name!r} is a {type(model).__name__}, which has no `score`.")
    required = [
        each
        for each in inspect.signature(model.score).parameters.values()
        if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
    ]
    if len(required) not in (1, 2):
        raise TypeError(
            f"The model {name!r} needs `score(sentences)` or `score(sources, targets)`."
        )
    return len(required) == 2


def list_features(lists: NBestLists, wanted: Sequence[str] | None) -> dict[str, np.ndarray]:
    """The decoder's own scores, one value a hypothesis. `tm` in `wanted` covers `tm[0]`, ..."""
    hypotheses = [hypothesis for each in lists for hypothesis in each.hypotheses]
    names = list(dict.fromkeys(name for each in hypotheses for name in each.features))
    if wanted is not None:
        known = {TOTAL, *names, *map(label_of, names)}
        if missing := [name for name in wanted if name not in known]:
            raise ValueError(
                f"The lists have no feature {missing[0]!r}. They have "
                f"{', '.join([TOTAL, *dict.fromkeys(map(label_of, names))][:30])}."
            )
        names = [name for name in names if name in wanted or label_of(name) in wanted]
    if len(names) > MAX_LIST_FEATURES:
        raise ValueError(
            f"The lists have {len(names):,} features, and the limit is {MAX_LIST_FEATURES}. Choose "
            "some with `features=` or --feature; `total` sums them all."
        )
    columns = {}
    if wanted is None or TOTAL in wanted:
        columns[TOTAL] = np.array([each.total for each in hypotheses], float)
    for name in names:  # Moses leaves out a sparse feature that is zero
        values = [each.features.get(name, 0.0) for each in hypotheses]
        columns[LIST_PREFIX + name] = np.array(values, float)
    return columns


def label_of(name: str) -> str:
    return name.rpartition("[")[0] if name.endswith("]") and "[" in name else name


def added_features(
    lists: NBestLists,
    models: Mapping[str, Any],
    sources: Texts | None,
    postponed: Container[str] = (),
) -> dict[str, np.ndarray]:
    """Each model's score and count of unknown words, and the word penalty.

    The scores of the `postponed` models are zero, for `score_in_turn` to fill in.
    """
    matched = [""] * len(lists) if sources is None else one_for_each_list(lists, sources, "source")
    pairs = [
        (source, hypothesis.text)
        for source, each in zip(matched, lists, strict=True)
        for hypothesis in each.hypotheses
    ]
    # A decoder reaches one text by many derivations, so each is scored once.
    distinct = {pair: index for index, pair in enumerate(dict.fromkeys(pairs))}
    rows = np.array([distinct[pair] for pair in pairs])
    inputs, texts = [source for source, _ in distinct], [text for _, text in distinct]
    columns = {}
    for name, model in models.items():
        conditional = takes_sources(name, model)
        if conditional and sources is None:
            raise ValueError(
                f"The model {name!r} is a translator, so it needs the source sentences: give "
                "`sources=` or --source."
            )
        if name in postponed:
            scores = np.zeros(len(texts))
        else:
            scores = model.score(inputs, texts) if conditional else model.score(texts)
        columns[name] = _checked(name, scores, texts)
        tokenizer = getattr(model, "target_tokenizer" if conditional else "tokenizer", None)
        if hasattr(tokenizer, "fingerprint"):  # another library's tokenizer has other ids
            ids = encode(tokenizer, texts)  # type: ignore[arg-type]
            columns[name + UNKNOWN_SUFFIX] = sum_by_sentence(ids.values == UNKNOWN_ID, ids.lengths)
    columns[WORD_PENALTY] = np.array([-len(text.split()) for text in texts], float)
    return {name: values[rows] for name, values in columns.items()}


def score_in_turn(
    lists: NBestLists,
    learners: Mapping[str, Any],
    columns: dict[str, np.ndarray],
    weights: Mapping[str, float],
) -> None:
    """Fill in the learners' columns a list at a time. They learn each hypothesis that wins."""
    end = 0
    for each in lists if learners else ():
        texts = [hypothesis.text for hypothesis in each.hypotheses]
        rows = slice(end, end := end + len(texts))
        for name, learner in learners.items():
            columns[name][rows] = _checked(name, learner.score(texts), texts)
        totals = sum(weights.get(name, 0.0) * column[rows] for name, column in columns.items())
        for learner in learners.values():
            learner.learn(texts[int(np.argmax(totals))])


def _checked(name: str, scores: Any, texts: list[str]) -> np.ndarray:
    values = np.asarray(scores, float)
    if values.shape != (len(texts),):
        raise ValueError(
            f"The model {name!r} gave scores of shape {values.shape} for {len(texts):,} texts."
        )
    if (unusable := np.flatnonzero(~(values < np.inf))).size:
        first = unusable[0]
        raise ValueError(f"The model {name!r} gave the score {values[first]} to {texts[first]!r}.")
    return np.where(np.isneginf(values), IMPOSSIBLE, values)
