"""Draw the models' diagrams of the manual, into `docs/diagrams`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

SOURCE, TARGET = ["the", "cat", "is", "black"], ["le", "chat", "est", "noir"]
ENCODER, DECODER, BETWEEN, WORD = "#cfe3f5", "#fbdcc0", "#d5ecd0", "none"
FOLDER = Path(__file__).parent.parent / "docs" / "diagrams"


def box(x: float, y: float, label: str, colour: str) -> Any:
    edge = "none" if colour == WORD else "#555"
    frame = {"boxstyle": "round,pad=0.35", "facecolor": colour, "edgecolor": edge}
    return plt.text(x, y, label, ha="center", va="center", bbox=frame)


def row(x: float, y: float, labels: Sequence[str], colour: str) -> list[Any]:
    return [box(x + at, y, label, colour) for at, label in enumerate(labels)]


def arrow(start: Any, end: Any, bend: float = 0.0, colour: str = "#555", style: str = "->") -> None:
    ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    look = {"arrowstyle": style, "color": colour, "connectionstyle": f"arc3,rad={bend}"}
    plt.annotate("", end.get_position(), start.get_position(), arrowprops=ends | look)


def recurrence(x: float, words: list[str], name: str, colour: str, style: str = "->") -> list[Any]:
    """A row of states above the words that they read."""
    states = row(x, 1, [f"${name}_{at + 1}$" for at in range(len(words))], colour)
    for word, state in zip(row(x, 0, words, WORD), states, strict=True):
        arrow(word, state)
    for earlier, later in pairwise(states):
        arrow(earlier, later, style=style)
    return states


def decoder(x: float, name: str) -> list[Any]:
    states = recurrence(x, ["(start)", *TARGET[:-1]], name, DECODER)
    for state, word in zip(states, row(x, 2, TARGET, WORD), strict=True):
        arrow(state, word)
    return states


def convolution(below: list[Any], width: int, kernel: str) -> list[Any]:
    """Each column reads `width` neighbours."""
    x, y = below[0].get_position()
    above = row(x + (width - 1) / 2, y + 1, [kernel] * (len(below) - width + 1), ENCODER)
    for at, column in enumerate(above):
        for neighbour in below[at : at + width]:
            arrow(neighbour, column)
    return above


@contextmanager
def diagram(name: str, width: float, height: float) -> Iterator[None]:
    plt.figure(figsize=(0.85 * (width + 1), 0.75 * (height + 1)))
    plt.axes((0, 0, 1, 1), xlim=(-0.5, width + 0.5), ylim=(-0.5, height + 0.5)).axis("off")
    yield
    plt.savefig(FOLDER / f"{name}.png", dpi=110)
    plt.close()


def main() -> None:
    with diagram("rnn", 3, 2):
        decoder(0, "h")

    with diagram("cho", 8.5, 2):
        context = box(4.25, 1.6, "$c$", BETWEEN)
        arrow(recurrence(0, SOURCE, "h", ENCODER)[-1], context)
        for state in decoder(5.5, "s"):
            arrow(context, state, -0.12, "green")

    with diagram("attention", 8.5, 3):
        states, outputs = (
            recurrence(0, SOURCE, "h", ENCODER, "<->"),
            recurrence(5.5, ["(start)", "le"], "s", DECODER),
        )
        weights = box(1.5, 2.4, r"$c_2 = \sum_j\, a_{2j}\, v_j$", BETWEEN)
        output = box(6.5, 2.4, "softmax", DECODER)
        for state in states:
            arrow(state, weights, colour="green")
        arrow(outputs[1], weights, 0.1, "green")
        plt.text(4.1, 1.55, "which words?", color="green", ha="center")
        arrow(weights, output, -0.1, "green")
        arrow(outputs[1], output)
        arrow(output, box(8, 2.4, "chat", WORD))

    with diagram("rctm1", 8.5, 2):
        (top,) = convolution(convolution(row(0, 0, SOURCE, WORD), 2, "$K^2$"), 3, "$K^3$")
        arrow(top, sentence := box(4.25, 1.6, "$s$", BETWEEN))
        for state in decoder(5.5, "h"):
            arrow(sentence, state, -0.12, "green")

    with diagram("rctm2", 9.5, 4):
        grams = convolution(convolution(row(0, 0, [*SOURCE, "now"], WORD), 2, "$K^2$"), 3, "$K^3$")
        unfolding = box(5.2, 4, "icgm: unfold to $m$ columns", BETWEEN)
        for gram, translated in zip(grams, row(1.5, 3, ["$T$"] * 2, BETWEEN), strict=True):
            arrow(gram, translated)
            arrow(translated, unfolding)
        columns = row(6, 3, [f"$F_{at + 1}$" for at in range(4)], BETWEEN)
        for column, state in zip(columns, decoder(6.5, "h"), strict=True):
            arrow(unfolding, column)
            arrow(column, state, 0.3, "green")


if __name__ == "__main__":
    main()
