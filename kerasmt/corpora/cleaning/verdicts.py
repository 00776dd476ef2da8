"""A reason for each pair that should go. Only a sample of the text is ever in memory."""

import json
import os
import warnings
from array import array
from collections.abc import Iterable, Iterator
from itertools import compress, islice
from pathlib import Path

import numpy as np
import regex

from kerasmt._support import atomic
from kerasmt._support.options import check_choice
from kerasmt.corpora.cleaning import REASONS
from kerasmt.corpora.cleaning.languages import Languages
from kerasmt.corpora.cleaning.relatedness import MOST_PAIRS, Relatedness
from kerasmt.corpora.storage import Pair

FEWEST_PAIRS = 200  # to learn from
KEPT = len(REASONS)
REMOVED_KEYS = '{"number": '

_PAIRS_AT_ONCE = 5000
_LONGEST = 2000  # characters of a side that are looked at
_LENGTH_RATIO = 2.0
_SLACK = 15  # characters, so that "Hi." beside "Bonjour à tous." is not a large ratio
_NOT_A_LETTER = regex.compile(r"[\W_]+")  # unlike `re`, it takes a vowel sign for a letter


def _plain_faults(pairs: Iterable[Pair]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """What needs no model, and each pair's hash."""
    lengths, hashes, copies = array("i"), array("q"), array("b")
    for pair in pairs:
        source, target = (" ".join(side.split()) for side in pair)
        lengths.extend((len(source), len(target)))
        hashes.append(hash((source, target)))
        one, other = (_NOT_A_LETTER.sub("", side.casefold()) or side for side in (source, target))
        copies.append(one == other)
    sizes, repeats = np.asarray(lengths).reshape(-1, 2), np.ones(len(hashes), bool)
    repeats[np.unique(hashes, return_index=True)[1]] = False
    blank = ~sizes.all(axis=1)
    # Scripts differ in how many characters they need, so the sides are brought to one scale.
    usual = np.median(sizes[~blank], axis=0) if not blank.all() else np.ones(2)
    scaled = sizes * (usual.max() / usual) + _SLACK
    faults = {
        "blank": blank,
        "duplicate": repeats & ~blank,
        "copy": np.asarray(copies, bool) & ~blank,
        "length": (scaled.max(axis=1) > _LENGTH_RATIO * scaled.min(axis=1)) & ~blank,
    }
    return faults, np.asarray(hashes)


def _shortened(pairs: Iterable[Pair], chosen: np.ndarray) -> Iterator[Pair]:
    return ((source[:_LONGEST], target[:_LONGEST]) for source, target in compress(pairs, chosen))


def _learned_faults(
    pairs: Iterable[Pair], plain: dict[str, np.ndarray], hashes: np.ndarray, wanted: set[str]
) -> dict[str, np.ndarray]:
    faults = {
        reason: np.zeros(len(hashes), bool) for reason in ("swapped", "language", "unrelated")
    }
    sound = np.flatnonzero(~np.any(list(plain.values()), axis=0))
    if not (wanted := wanted & faults.keys()):
        return faults
    if len(sound) < FEWEST_PAIRS:
        _not_checked(wanted, f"it takes {FEWEST_PAIRS} distinct pairs to learn the languages")
        return faults
    rows = np.sort(np.random.default_rng(0).permutation(sound)[:MOST_PAIRS])
    sample = list(_shortened(pairs, np.isin(np.arange(len(hashes)), rows)))
    languages = Languages(sample)
    is_trusted = ~np.logical_or(*languages.judge(sample))
    relatedness = Relatedness(list(compress(sample, is_trusted))) if "unrelated" in wanted else None
    if relatedness and not relatedness.can_tell:
        _not_checked({"unrelated"}, "the pairs look no more related than shuffled ones")
        relatedness = None

    in_sample = np.isin(hashes, hashes[rows[is_trusted]])
    is_judged = ~(plain["blank"] | plain["copy"])
    judged, texts = np.flatnonzero(is_judged), _shortened(pairs, is_judged)
    for start in range(0, len(judged), _PAIRS_AT_ONCE):
        rows, part = judged[start : start + _PAIRS_AT_ONCE], list(islice(texts, _PAIRS_AT_ONCE))
        swapped, foreign = faults["swapped"][rows], faults["language"][rows] = languages.judge(part)
        if relatedness:  # which has learned nothing of a pair in other languages
            faults["unrelated"][rows] = relatedness.judge(part, in_sample[rows]) & ~(
                swapped | foreign
            )
    return faults


def _not_checked(reasons: set[str], why: str) -> None:
    warnings.warn(f"Not checked: {', '.join(sorted(reasons))}, since {why}.", stacklevel=6)


def find_verdicts(pairs: Iterable[Pair], keep: str | Iterable[str] = ()) -> np.ndarray:
    """For each pair, the place in `REASONS` of the first that applies, or `KEPT`."""
    kept = [keep] if isinstance(keep, str) else list(keep)
    for reason in kept:
        check_choice("reason", reason, REASONS)
    wanted = set(REASONS) - set(kept)
    faults, hashes = _plain_faults(pairs)
    faults |= _learned_faults(pairs, faults, hashes, wanted)
    applies = [faults[reason] & (reason in wanted) for reason in REASONS]
    return np.argmax([*applies, np.ones(len(hashes), bool)], axis=0).astype(np.int8)


def check_output(path: str | os.PathLike[str], start: str = "") -> None:
    """A file that exists must begin with `start`, so that no corpus is taken for an old report."""
    path = Path(path)
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        raise ValueError(f"{path} would be JSON Lines. End its name in .jsonl.")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if file.read(len(start)) != start.encode():
                raise FileExistsError(f"{path} holds something else, which would be lost.")


def write_pairs(path: str | os.PathLike[str], records: Iterable[dict[str, object]]) -> None:
    atomic.write_lines(path, (json.dumps(record, ensure_ascii=False) for record in records))


def removed_pairs(pairs: Iterable[Pair], verdicts: np.ndarray) -> Iterator[dict[str, object]]:
    reasons = list(REASONS)
    for number, ((source, target), verdict) in enumerate(zip(pairs, verdicts, strict=True), 1):
        if verdict != KEPT:
            yield {"number": number, "reason": reasons[verdict], "source": source, "target": target}
