"""An export's folder as a translator."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from kerasmt._support.options import MAX_BEAM, check_count, check_positive
from kerasmt.documents.translator import MOST_DRAFTS, Texts, TextTranslator
from kerasmt.prose.languages import checked_languages
from kerasmt.prose.modes import check_mode
from kerasmt.prose.results import Draft
from kerasmt.runtime import folder
from kerasmt.runtime.graphs import DecoderGraphs, Tensors
from kerasmt.runtime.search import END, best_hypotheses, forced_log_probs
from kerasmt.tokens.kinds import from_file
from kerasmt.tokens.requests import Request, SearchSettings
from kerasmt.tokens.token_ids import Ints, TokenIds, check_lengths
from kerasmt.tokens.tokenizer import Tokenizer

# Small batches keep their probabilities in the processor's cache, and the peak memory low.
_MOST_HYPOTHESES = 160
_MOST_TOKENS = 2560
_MOST_PADDING = 8  # in sentences; to encode more would cost more than another batch's steps


class ExportedTranslator(TextTranslator):
    """What `load` returns. It has `translate`, and works with `kerasmt.translate_file`."""

    def __init__(self, path: Path, threads: int) -> None:
        settings, self.threads, self._path = folder.read_settings(path), threads, path.resolve()
        try:
            self.source_tokenizer = _tokenizer(path, "source", settings)
            self.target_tokenizer = _tokenizer(path, "target", settings)
            self.source_tokenizer.familiar_words = str(settings.get("familiar_words", ""))
            graphs = {
                role: folder.read_file(path, name, settings)
                for role, name in _graph_files(settings).items()
            }
            weights = folder.read_weights(path, settings)
            self._shares_tokens = len({one["file"] for one in settings["tokenizers"].values()}) == 1
            self._search_defaults = {key: settings[key] for key in ("beam_size", "max_length")}
            self.length_penalty = settings["length_penalty"]
            self.no_repeat_ngram_size = settings.get("no_repeat_ngram_size")
            self.prose, self._length_ratio = settings["prose"], float(settings["length_ratio"])
        except (KeyError, TypeError):
            raise folder.damaged(path / folder.SETTINGS_FILE) from None
        check_mode(self.prose)
        self.languages = checked_languages(settings.get("languages"))
        # The int8 exports of version 0.1 round a whole batch with one scale.
        shares_scales = b"DynamicQuantizeLinear" in graphs["step"]
        self._depends_on_batch = "shortlist" in graphs or shares_scales
        self._graphs = DecoderGraphs(
            **graphs,
            weights=weights,
            threads=threads,
            may_overflow=not settings.get("seven_bit_weights"),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the folder again."""
        return (
            type(self),
            (self._path, self.threads),
            {"prose": self.prose, "languages": self.languages},
        )

    def translate(self, sources: Texts, beam_size: int | None = None, **options: Any) -> Any:
        """As `Translator.translate`, with the export's settings of the search as the defaults."""
        given = {} if beam_size is None else {"beam_size": beam_size}
        return super().translate(sources, **self._search_defaults | given | options)

    def _drafts(self, sentences: list[str], search: SearchSettings) -> list[list[Draft]]:
        check_count("beam_size", search.beam_size, most=MAX_BEAM)
        check_positive("length_penalty", search.length_penalty, or_zero=True)
        sources = self.source_tokenizer.encode_sentences(sentences)
        check_lengths({"source_ids": sources})
        request = Request.of(sources, self.target_tokenizer.encode, self._length_ratio, search)
        drafts, decode = [[Draft("")]] * len(sentences), self.target_tokenizer.text_of

        def translate_batch(rows: Ints) -> None:
            layer = self._output_layer(sources, request.prefixes, rows)
            best = best_hypotheses(
                self._graphs, request, rows, search.beam_size, search.length_penalty, layer
            )
            for row, *beam in zip(
                rows, *(field[:, :MOST_DRAFTS].tolist() for field in best), strict=True
            ):
                drafts[row] = [
                    Draft.of(decode(ids[: length - finished]), length, log_prob, finished)
                    for ids, length, log_prob, finished in zip(*beam, strict=True)
                    if log_prob != -np.inf
                ]

        self._in_batches(translate_batch, sources.lengths, search.beam_size)
        return drafts

    def _token_log_probs(self, sources: TokenIds, targets: TokenIds) -> list[np.ndarray]:
        found = [np.zeros(1)] * len(sources)

        def score_batch(rows: Ints) -> None:
            layer = self._output_layer(sources, targets, rows)
            log_probs = forced_log_probs(
                self._graphs, sources.padded(rows), targets.padded(rows), layer
            )
            for row, own in zip(rows, log_probs, strict=True):
                found[row] = own[: targets.lengths[row] + 1]

        self._in_batches(score_batch, sources.lengths, 1)
        return found

    def _in_batches(self, work: Callable[[Ints], None], lengths: Ints, hypotheses: int) -> None:
        share = 0.5 if self._graphs.has_shortlist else 1  # its list must serve a whole batch
        batches = list(
            _batches(lengths, share * _MOST_HYPOTHESES / hypotheses, share * _MOST_TOKENS)
        )
        with ThreadPoolExecutor(self.threads) as pool:
            is_shared = self.threads > 1 and len(batches) > 1
            list((pool.map if is_shared else map)(work, batches))

    def _output_layer(self, sources: TokenIds, targets: TokenIds | None, rows: Ints) -> Tensors:
        """No shortlist may lack the end, what is given of the targets, or what could be copied."""
        if not self._graphs.has_shortlist:
            return {}
        source_ids = sources.padded(rows)
        required = [np.array([END]), *[source_ids] * self._shares_tokens]
        if targets is not None:
            required.append(targets.padded(rows))
        return self._graphs.output_layer(source_ids, np.concatenate(required, None, dtype=np.int32))


def _graph_files(settings: dict[str, Any]) -> dict[str, str]:
    whole = {"encode": folder.ENCODE_FILE, "step": folder.STEP_FILE}
    short = {"step": folder.SHORT_STEP_FILE, "shortlist": folder.SHORTLIST_FILE}
    return whole | short if settings.get("shortlist") else whole


def _tokenizer(path: Path, side: str, settings: dict[str, Any]) -> Tokenizer:
    options = dict(settings["tokenizers"][side])
    return from_file(folder.read_file(path, options.pop("file"), settings), **options)


def _batches(lengths: Ints, most: float, most_tokens: float) -> Iterator[Ints]:
    """The rows of sentences of like length, longest first. Blanks are left out."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    while len(order):
        longest = int(lengths[order[0]])
        padding = np.cumsum(longest - lengths[order[: int(min(most, most_tokens / longest))]])
        count = max(np.count_nonzero(padding <= _MOST_PADDING * longest), 1)
        yield order[:count]
        order = order[count:]
