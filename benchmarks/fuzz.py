"""Fuzz the prose layer and its parsers, and look for time that grows faster than the text.

    python -m benchmarks.fuzz growth                                       a minute of one core
    python -m benchmarks.fuzz coverage -max_total_time=600 -timeout=10     needs atheris

`coverage` passes its options on to libFuzzer.
"""

import contextlib
import itertools
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

PIECES = [
    *"aA1é.!?,:;-_*~`'\"()[]{}<>/\\%$&#@=+| \t\n«»“”…¹µ€你。🙂\xad\ue011",
    *[
        "```",
        "<b>",
        "</b>",
        "<code>",
        "<!--",
        "{%",
        "](",
        "http://",
        "www.",
        "&amp;",
        "&#39;",
        "%s",
    ],
    *["The ", "Mr ", "WORD ", "a.b", "1,250.5", " p.m.", " million", " mg", "\n\n", "$$", "---\n"],
]
FORMATS = (".txt", ".md", ".html", ".srt", ".vtt", ".po", ".xlf", ".json", ".yml", ".properties")
_FRAMES = {
    ".srt": "1\n00:00:01,000 --> 00:00:02,000\n{}\n",
    ".vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n{}\n",
    ".json": '{{"key": "{}"}}',
    ".yml": "key: {}\n",
    ".properties": "key={}\n",
    ".po": 'msgid "{}"\nmsgstr ""\n',
    ".xlf": '<xliff version="1.2"><file><body><trans-unit id="1"><source>{}</source></trans-unit>'
    "</body></file></xliff>",
}


class StandIn:
    """Copies each sentence, or gives one answer to them all."""

    languages = ("en", "fr")

    def __init__(self, answer: str | None = None) -> None:
        self._answer = answer

    def translate(self, texts: Any, prose: bool = True, **options: Any) -> Any:
        from kerasmt.prose import translate

        def function(batch: list[str]) -> list[str]:
            return batch if self._answer is None else [self._answer] * len(batch)

        return translate(function, texts, languages=self.languages, **options)


def through_a_file(text: str, suffix: str, model: StandIn) -> None:
    """A file may be refused with a ValueError. Any other error is a fault."""
    import kerasmt

    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(kerasmt.CorpusError):
        source = Path(folder, f"source{suffix}")
        source.write_bytes(_FRAMES.get(suffix, "{}").format(text).encode(errors="replace"))
        kerasmt.translate_file(model, source, source.with_stem("target"), progress=False)


def growth(size: int = 500, factor: int = 8) -> None:
    """Repeat each piece and each pair of pieces, and fail if the time of any outgrows its text."""

    def seconds(unit: str, suffix: str, size: int) -> float:
        text, start = f"It is {unit * (size // len(unit))} x", time.process_time()
        through_a_file(text, suffix, StandIn()) if suffix else StandIn().translate(text)
        return time.process_time() - start

    def outgrows(unit: str, suffix: str, size: int) -> bool:
        small, large = (seconds(unit, suffix, each) for each in (size, size * factor))
        return large > max(2 * factor * small, size / 25_000)  # less is lost in the noise

    pairs = map("".join, itertools.combinations(PIECES, 2))
    cases = [*itertools.product(PIECES, ("", *FORMATS)), *((pair, "") for pair in pairs)]
    slow = []
    for number, case in enumerate(cases, 1):
        print(f"\r{number:,} of {len(cases):,}: {case!a:40}", end="", file=sys.stderr, flush=True)
        # The shortest text is a single sentence, so only a second step shows how the time grows.
        if outgrows(*case, size) and outgrows(*case, size * factor):
            slow.append(case)
    print(f"\nThe time outgrew the text in {len(slow):,} of {len(cases):,} cases.", *slow)
    raise SystemExit(bool(slow))


def coverage(options: list[str]) -> None:
    import atheris

    with atheris.instrument_imports(include=["kerasmt"]):
        for suffix in FORMATS:  # each format's module loads on first use
            through_a_file("A word.", suffix, StandIn())

    def one_input(data: bytes) -> None:
        def spelt(part: bytes) -> str:
            return "".join(
                PIECES[at - 128] if 0 <= at - 128 < len(PIECES) else chr(at) for at in part
            )

        text, has_answer, answer = data[1:].partition(b"\xff")
        model, choice = StandIn(spelt(answer) if has_answer else None), sum(data[:1]) % 24
        if choice < len(FORMATS):
            through_a_file(spelt(text), FORMATS[choice], model)
        else:
            model.translate(
                spelt(text), glossary={"a": "é", "The WORD": "x y"} if choice % 2 else None
            )

    atheris.Setup([sys.argv[0], *options], one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:2] not in (["growth"], ["coverage"]):
        raise SystemExit(__doc__)
    growth() if sys.argv[1] == "growth" else coverage(sys.argv[2:])
