"""An export's folder as a translator."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from kerasmt.options import MAX_BEAM, check_count, check_flag, check_positive
from kerasmt.prose.results import Draft, Vocabulary
from kerasmt.prose.translator import Texts, TextTranslator
from kerasmt.requests import Request, SearchSettings
from kerasmt.runtime import folder
from kerasmt.runtime.graphs import DecoderGraphs, Tensors
from kerasmt.runtime.search import END, best_hypotheses
from kerasmt.runtime.tokenizers import Tokenizer, read_tokenizer
from kerasmt.token_ids import Ints, check_lengths

# Small batches keep their probabilities in the processor's cache, and the peak memory low.
_MOST_HYPOTHESES = 80
_MOST_TOKENS = 1280


class ExportedTranslator(TextTranslator):
    """What `load` returns. It has `translate`, and works with `kerasmt.translate_file`."""

    def __init__(self, path: Path, threads: int) -> None:
        settings, self.threads = folder.read_settings(path), threads
        try:
            self.source_tokenizer = _tokenizer(path, "source", settings)
            self.target_tokenizer = _tokenizer(path, "target", settings)
            self.source_tokenizer.familiar_words = str(settings.get("familiar_words", ""))
            graph_files = _graph_files(settings)
            for name in (*graph_files.values(), folder.WEIGHTS_FILE):
                folder.read_file(path, name, settings)
            self._shares_tokens = len({one["file"] for one in settings["tokenizers"].values()}) == 1
            self._defaults = {
                key: settings[key] for key in ("beam_size", "length_penalty", "max_length")
            }
            self.prose, self._length_ratio = settings["prose"], float(settings["length_ratio"])
        except (KeyError, TypeError):
            raise folder.damaged(path / folder.SETTINGS_FILE) from None
        check_flag("prose", self.prose)
        self._graphs = DecoderGraphs(
            **{role: str(path / name) for role, name in graph_files.items()},
            threads=threads,
            may_overflow=not settings.get("seven_bit_weights"),
        )

    def translate(self, sources: Texts, beam_size: int | None = None, **options: Any) -> Any:
        """As `Translator.translate`, with the export's settings of the search as the defaults."""
        given = {} if beam_size is None else {"beam_size": beam_size}
        return super().translate(sources, **self._defaults | given | options)

    @property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.source_tokenizer, self.target_tokenizer)

    def _drafts(self, sentences: list[str], search: SearchSettings) -> list[Draft]:
        check_count("beam_size", search.beam_size, most=MAX_BEAM)
        check_positive("length_penalty", search.length_penalty, or_zero=True)
        sources = self.source_tokenizer.encode(sentences)
        check_lengths({"source_ids": sources})
        request = Request.of(sources, self.target_tokenizer.encode, self._length_ratio, search)
        drafts = [Draft("")] * len(sentences)

        def translate_batch(rows: Ints) -> None:
            layer = self._output_layer(request, rows)
            best = best_hypotheses(
                self._graphs, request, rows, search.beam_size, search.length_penalty, layer
            )
            request.check_answered(rows, best.log_probs)
            for row, ids, *figures in zip(rows, *best, strict=True):
                drafts[row] = Draft.of(
                    self.target_tokenizer.decode(ids[ids != END].tolist()), *figures
                )

        batches = list(_batches(sources.lengths, max(_MOST_HYPOTHESES // search.beam_size, 1)))
        with ThreadPoolExecutor(self.threads) as pool:
            is_shared = self.threads > 1 and len(batches) > 1
            list((pool.map if is_shared else map)(translate_batch, batches))
        return drafts

    def _output_layer(self, request: Request, rows: Ints) -> Tensors:
        """No shortlist may lack the end, the prefixes, or whatever could be copied."""
        if not self._graphs.has_shortlist:
            return {}
        source_ids = request.sources.padded(rows)
        required = [np.array([END]), *[source_ids] * self._shares_tokens]
        if request.prefixes is not None:
            required.append(request.prefixes.padded(rows))
        return self._graphs.output_layer(source_ids, np.concatenate(required, None, dtype=np.int32))


def _graph_files(settings: dict[str, Any]) -> dict[str, str]:
    whole = {"encode": folder.ENCODE_FILE, "step": folder.STEP_FILE}
    short = {"step": folder.SHORT_STEP_FILE, "shortlist": folder.SHORTLIST_FILE}
    return whole | short if settings.get("shortlist") else whole


def _tokenizer(path: Path, side: str, settings: dict[str, Any]) -> Tokenizer:
    options = dict(settings["tokenizers"][side])
    return read_tokenizer(folder.read_file(path, options.pop("file"), settings), **options)


def _batches(lengths: Ints, most: int) -> Iterator[Ints]:
    """The rows of sentences of like length, longest first. Blanks are left out."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    while len(order):
        count = min(max(_MOST_TOKENS // int(lengths[order[0]]), 1), most)
        yield order[:count]
        order = order[count:]
