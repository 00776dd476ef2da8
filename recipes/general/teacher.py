"""T5 as an English to French teacher, in CTranslate2."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import ctranslate2
from huggingface_hub import hf_hub_download
from sentencepiece import SentencePieceProcessor

from kerasmt._support import atomic
from recipes.general.repairs import UNKNOWN

_PROMPT = "translate English to French: "
_SENTENCES_IN_A_BATCH = 96
_RAREST_PIECE = 5


class Teacher:
    """Greedy search, over the pieces that `french` has and those of the source.

    Leaving out T5's German and Romanian pieces saves a fifth of the time.
    """

    def __init__(self, name: str, folder: Path, french: Iterable[str]) -> None:
        self._pieces = SentencePieceProcessor(model_file=hf_hub_download(name, "spiece.model"))
        if not (folder / "vmap.txt").exists():
            with atomic.replacing_files(folder) as staged:
                converter = ctranslate2.converters.TransformersConverter(name)
                converter.convert(str(staged), quantization="int8", force=True)
                (staged / "vmap.txt").write_text(self._vocabulary_map(french), encoding="utf-8")
        self._model = ctranslate2.Translator(
            str(folder), "auto", inter_threads=os.cpu_count() or 1, intra_threads=1
        )

    def _vocabulary_map(self, french: Iterable[str]) -> str:
        counts = Counter(at for sentence in french for at in self._pieces.encode(sentence))
        pieces = self._pieces.id_to_piece(list(range(len(self._pieces))))
        usual = " ".join(pieces[at] for at, count in counts.items() if count >= _RAREST_PIECE)
        return f"\t{usual}\n" + "".join(f"{piece}\t{piece}\n" for piece in pieces)

    def __call__(self, sentences: list[str]) -> list[str]:
        sources = self._pieces.encode([_PROMPT + each for each in sentences], out_type=str)
        batches = []
        order = sorted(range(len(sources)), key=lambda at: -len(sources[at]))
        for start in range(0, len(order), _SENTENCES_IN_A_BATCH):
            batch = [[*sources[at], "</s>"] for at in order[start : start + _SENTENCES_IN_A_BATCH]]
            limit = 2 * len(batch[0])  # or one sentence that loops would hold its batch up
            batches += self._model.translate_batch(
                batch, beam_size=1, use_vmap=True, max_decoding_length=limit, asynchronous=True
            )
        found = {at: one.result().hypotheses[0] for at, one in zip(order, batches, strict=True)}
        return [
            "".join(found[at]).replace("<unk>", UNKNOWN).replace("▁", " ").strip()
            for at in range(len(sentences))
        ]
