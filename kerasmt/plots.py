"""Pictures of training and of what a model does. Each call returns Matplotlib's axes.

Each takes `ax` to draw on, and otherwise makes a figure. Text is never read as mathematics.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatter, MaxNLocator

from kerasmt._support.options import check_choice, check_count
from kerasmt.evaluation.scores import LengthBucket

if TYPE_CHECKING:  # a run's log can be drawn without Keras
    from kerasmt.tasks.inspection import Trace
    from kerasmt.tasks.results import Alignment, Gates

__all__ = [
    "attention",
    "bleu_by_length",
    "gates",
    "learning_curves",
    "sentence_vectors",
    "states",
    "surprise",
]


def _curves(history: Any) -> dict[str, tuple[Any, Any]]:
    curves = {}
    for key, values in history.history.items():
        every = max(len(history.epoch) // len(values), 1)  # validation_freq
        curves[key] = np.add(history.epoch[every - 1 :: every][: len(values)], 1), values
    return curves


def _logged_curves(path: Path) -> dict[str, tuple[Any, Any]]:
    logs = [path, path / "log.jsonl", path / "training" / "log.jsonl"]
    if not (log := next(filter(Path.is_file, logs), None)):
        raise FileNotFoundError(f"{path} is not a run's log, and holds none.")
    records: list[dict[str, float]] = []
    for line in log.read_text(encoding="utf-8-sig").splitlines():
        with suppress(ValueError):  # a run that is killed may leave half a line
            record = json.loads(line)
            while records and records[-1]["step"] >= record["step"]:  # it resumed from earlier
                records.pop()
            records.append(record)
    if not records:
        raise ValueError(f"{log} holds no records of a run.")
    keys = dict.fromkeys(key for record in records for key in record)
    points = {key: [(each["epoch"], each[key]) for each in records if key in each] for key in keys}
    return {key: ([x for x, _ in found], [y for _, y in found]) for key, found in points.items()}


def learning_curves(history: Any, metric: str = "perplexity", ax: Axes | None = None) -> Axes:
    """A metric by epoch, on training and validation data.

    `history` is what `fit` returned, a run's folder or its log, or a dictionary of such by the
    models' names.
    """
    named = history if isinstance(history, Mapping) else {"": history}
    ax, labels = _axes(ax), []
    for index, (name, run) in enumerate(named.items()):
        curves = _logged_curves(Path(run)) if isinstance(run, str | os.PathLike) else _curves(run)
        check_choice("metric", metric, {key.removeprefix("val_"): None for key in curves})
        for key, part, style in [(metric, "training", ":"), (f"val_{metric}", "validation", "o-")]:
            if key in curves:
                line = ax.plot(*curves[key], style, color=f"C{index}")[0]
                labels.append((line, f"{name} {part}".strip()))
    ax.set(xlabel="epoch", ylabel=metric)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if metric == "perplexity":
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter(LogFormatter())
        ax.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    return _with_legend(ax, labels)


def bleu_by_length(systems: Mapping[str, Sequence[LengthBucket]], ax: Axes | None = None) -> Axes:
    """`kerasmt.bleu_by_length`'s results by the models' names, with each bucket's count."""
    buckets = {tuple(bucket[:3] for bucket in result) for result in systems.values()}
    if len(buckets) != 1:
        raise ValueError("Give results for one test set and the same bounds.")
    ax = _axes(ax)
    lines = [ax.plot([bucket.bleu for bucket in result], "o-")[0] for result in systems.values()]
    ticks = [f"{shortest}–{longest}\n({count:,})" for shortest, longest, count in buckets.pop()]
    ax.set_xticks(range(len(ticks)), ticks)
    ax.update_datalim([(0, 0)])  # so that the margin above is a share of the whole axis
    ax.autoscale_view()
    ax.set(xlabel="source words (sentences)", ylabel="BLEU", ylim=(0, None))
    return _with_legend(ax, list(zip(lines, systems, strict=True)))


def attention(alignment: "Alignment", ax: Axes | None = None) -> Axes:
    """The result of `translator.align`: a row for each target token, darker for more weight."""
    sources, targets, weights = alignment
    ax = _axes(ax, (2.3 + 0.35 * len(sources), 1.2 + 0.3 * len(targets)))
    image = ax.imshow(weights, cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="attention weight", shrink=0.8)
    ax.xaxis.tick_top()
    ax.set_xticks(range(len(sources)), _shown(sources), rotation=90, parse_math=False)
    ax.set_yticks(range(len(targets)), _shown(targets), parse_math=False)
    return ax


def sentence_vectors(translator: Any, sentences: Sequence[str], ax: Axes | None = None) -> Axes:
    """The sentences' vectors on their first two principal components."""
    if isinstance(sentences, str) or len(sentences) < 2:
        raise ValueError("Give a list of two or more sentences.")
    vectors = translator.encode(sentences)
    left, spread, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points = left[:, :2] * spread[:2]
    ax = _axes(ax, (7, 5))
    ax.scatter(points[:, 0], points[:, 1], s=12)
    label_size = np.ptp(points, axis=0) * (0.3, 0.04)
    for index, (sentence, point) in enumerate(zip(sentences, points, strict=True)):
        crowding = (abs(points[:index] - point) < label_size).all(axis=1).sum()
        offset = (4, 2 - 13 * int(crowding))
        ax.annotate(sentence, point, offset, textcoords="offset points", parse_math=False)
    ax.margins(0.2)
    ax.set(xlabel="first component", ylabel="second component")
    return ax


def surprise(trace: "Trace", ax: Axes | None = None) -> Axes:
    """The result of `trace`: -log2 P for each token, so a bit more is half as likely."""
    ax = _token_axes(ax, trace.tokens)
    ax.bar(range(len(trace.tokens)), -trace.log_probs / np.log(2))
    ax.set(ylabel="surprise (bits)")
    return ax


def gates(values: "Gates | Trace", ax: Axes | None = None, *, name: str | None = None) -> Axes:
    """Each gate's mean over the units, and its middle half.

    `values` is the result of `translator.gates`, or a trace, whose part `name` is by default the
    decoder.
    """
    if not isinstance(values, tuple):
        named = values.gates_of(name or "decoder")
    elif name is None:
        named = {"update": values.update, "reset": values.reset}
    else:
        raise ValueError("name chooses a part of a trace, and these are one encoder's gates.")
    ax, labels = _token_axes(ax, values.tokens), []
    places = range(len(values.tokens))
    for label, gate in named.items():
        hint = " (1 keeps the state)" * (label in ("update", "forget"))
        labels.append((ax.plot(places, gate.mean(axis=1), "o-")[0], label + hint))
        low, high = np.quantile(gate, [0.25, 0.75], axis=1)
        ax.fill_between(places, low, high, alpha=0.15)
    ax.set(ylabel="gate", ylim=(0, 1))
    return _with_legend(ax, labels)


def states(
    trace: "Trace", ax: Axes | None = None, *, name: str = "decoder", units: int = 32
) -> Axes:
    """One of a trace's `states` or `source_states`: the units that vary most, from the top down."""
    check_choice("name", name, named := trace.source_states | trace.states)
    check_count("units", units)
    chosen = np.argsort(-named[name].std(axis=0), kind="stable")[:units]
    values = named[name].T[chosen]
    ax = _token_axes(ax, trace.tokens if name in trace.states else trace.source_tokens, height=5)
    reach = abs(values).max() or 1
    image = ax.imshow(values, "RdBu_r", aspect="auto", vmin=-reach, vmax=reach)
    ax.figure.colorbar(image, ax=ax).set_label(name, parse_math=False)
    numbered = range(0, len(chosen), -(-len(chosen) // 32))
    ax.set_yticks(numbered, chosen[numbered], fontsize="x-small")
    ax.set(ylabel="unit")
    return ax


def _token_axes(ax: Axes | None, tokens: Sequence[str], height: float = 3.5) -> Axes:
    ax = _axes(ax, (max(1.5 + 0.5 * len(tokens), 5), height))
    ax.set_xticks(range(len(tokens)), _shown(tokens), rotation=60, parse_math=False)
    return ax


def _axes(ax: Axes | None, size: tuple[float, float] = (6, 3.5)) -> Axes:
    return ax or plt.subplots(figsize=size, layout="constrained")[1]


def _shown(tokens: Sequence[str]) -> list[str]:
    """Most fonts lack the mark with which a subword begins a word."""
    return [token.removeprefix("▁") or "_" for token in tokens]


def _with_legend(ax: Axes, labels: list[tuple[Any, str]]) -> Axes:
    # The names go in afterwards: Matplotlib would drop one that begins with an underscore.
    legend = ax.legend([line for line, _ in labels], ["."] * len(labels))
    for text, (_, name) in zip(legend.get_texts(), labels, strict=True):
        text.set(text=name, parse_math=False)
    return ax
