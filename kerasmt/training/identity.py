"""What makes two runs the same, so that one may resume the other or share its work."""

import hashlib
import itertools
import json
import math
import zlib
from collections.abc import Iterator
from typing import Any

from kerasmt.training.feeds import CorpusFeed, Feed, PipelineFeed
from kerasmt.training.inputs import as_corpus
from kerasmt.training.optimizer import ScheduledAdam, fixed_rate, innermost
from kerasmt.training.pipelines import MOST_TO_REPLAY, Replayed, columns_of, count_of
from kerasmt.training.run import Run

_PIPELINE = "a pipeline"
_OPENING = 10_000  # examples


def corpus_of(feed: Feed) -> str:
    return feed.data.source.fingerprint() if isinstance(feed, CorpusFeed) else _PIPELINE


def identity_of(task: Any, run: Run) -> dict[str, Any]:
    objective, optimizer = task.trainer.steps.objective, innermost(task.optimizer)
    loss, suited = objective.loss, dict(task.backbone.optimizer_options)
    if loss is not None and not isinstance(loss, str):
        loss = getattr(loss, "__name__", type(loss).__name__)
    options = task.backbone.options.items()
    found = {
        "model": type(task.backbone).__name__,
        # A Keras cell's configuration holds a name that changes from one process to the next.
        **{name: v["class_name"] if isinstance(v, dict) else v for name, v in options},
        "tokenizers": [each.fingerprint() for each in task.preprocessor.tokenizers().values()],
        "optimizer": type(optimizer).__name__,
        "learning_rate": fixed_rate(optimizer),
        "label_smoothing": objective.label_smoothing,
        "cooldown": getattr(optimizer, "cooldown", None),
        "optimizer_options": suited if suited.items() <= optimizer.get_config().items() else {},
        "loss": loss,
        "steps_per_epoch": run.given_steps,
        "corpus": corpus_of(run.feed),
    }
    if isinstance(feed := run.feed, CorpusFeed):
        weights = feed.data.weights
        found["batches"] = [feed.steps_per_pass, feed.batching.shuffle]
        found["sample_weight"] = (
            None if weights is None else hashlib.sha256(weights.data).hexdigest()
        )
    return found


def continued_identity(task: Any, run: Run, stored: dict[str, Any]) -> dict[str, Any]:
    """That of a run which takes up a stored one, whichever release began it."""
    found, feed = identity_of(task, run), run.feed
    if not stored.get("optimizer_options"):  # it must end with the optimiser that it began with
        plain = ScheduledAdam().get_config()
        for name in found["optimizer_options"]:
            setattr(innermost(task.optimizer), name, plain[name])
        found["optimizer_options"] = {}
    if isinstance(feed, PipelineFeed) and stored["corpus"] != _PIPELINE:
        return stored | found | {"corpus": _as_a_corpus(feed)}  # as that run read its data set
    return found


def _as_a_corpus(feed: PipelineFeed) -> str | None:
    """The fingerprint of a pipeline's text, unless it may never end."""
    count, sides = count_of(feed.source), len(feed.preprocessor.tokenizers())
    if count == math.inf:
        return None
    rows = list(itertools.islice(_examples(feed), None if count else MOST_TO_REPLAY + 1))
    is_text = all(isinstance(side, str) for row in rows for side in row)
    if not is_text or (not count and len(rows) > MOST_TO_REPLAY):
        return None
    return as_corpus(rows if sides == 2 else [text for (text,) in rows], None, sides).fingerprint()


def _examples(feed: PipelineFeed) -> Iterator[tuple[Any, ...]]:
    """From the start, with none lost to training if the pipeline can be read only once."""
    source = feed.source
    if isinstance(source, Iterator):
        source, feed.source = itertools.tee(source)
    for columns in columns_of(source, len(feed.preprocessor.tokenizers())):
        yield from zip(*columns.sides, strict=True)


def _opening(feed: PipelineFeed) -> set[int]:
    def checksum(example: tuple[Any, ...]) -> int:
        sides = [
            side if isinstance(side, str) else [*filter(None, map(int, side))] for side in example
        ]
        return zlib.crc32(json.dumps(sides).encode())

    return set(map(checksum, itertools.islice(_examples(feed), _OPENING)))


def _overlap(first: set[int], second: set[int]) -> float:
    return len(first & second) / max(len(first), len(second), 1)


def sketch_of(feed: Feed) -> dict[str, Any] | None:
    """Checksums of a pipeline's first examples, and the share that another reading must have.

    A shuffled pipeline begins otherwise each time, so that share is measured. A long generator
    cannot be begun again, and need only have something in common.
    """
    if isinstance(feed, CorpusFeed):
        return None
    first = _opening(feed)
    if isinstance(feed.source, Iterator | Replayed):
        least = 1 / _OPENING if len(first) > _OPENING / 2 else 0.5
    else:
        least = 1.0 if (again := _overlap(first, _opening(feed))) == 1 else again / 2
    return {"checksums": sorted(first), "least_overlap": least}


def fits_sketch(feed: Feed, sketch: dict[str, Any] | None) -> bool:
    if not sketch or isinstance(feed, CorpusFeed):
        return True
    return _overlap(set(sketch["checksums"]), _opening(feed)) >= sketch["least_overlap"]


def agree_with_chief(task: Any, run: Run) -> None:
    """Workers must cut the same batches, though each may have drawn a seed of its own."""
    devices, feed = task.trainer.devices, run.feed
    if not devices.has_workers:
        return
    own = hashlib.sha256(json.dumps(identity_of(task, run)).encode()).hexdigest()
    feed.seed, chiefs = json.loads(
        devices.from_chief(lambda: json.dumps([feed.seed, own]).encode())
    )
    if chiefs != own:
        raise ValueError("This worker's corpus, tokenizers or options differ from the chief's.")
