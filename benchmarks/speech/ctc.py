"""A beam search over a recogniser's letters, with no language model."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

BLANK = 0
_NEGLIGIBLE = 1e-5


def likeliest_texts(
    log_probs: np.ndarray, letters: Sequence[str], beam_size: int
) -> list[tuple[str, float]]:
    """Texts with their log-probabilities, best first. `log_probs` has a row for each frame.

    A text's probability is the sum over all the paths that spell it, once repeated letters are
    merged and blanks are dropped. Spaces at the ends, and doubled ones, make no other text.
    """
    beam = {"": (1.0, 0.0)}  # the mass of the paths that end in a blank, and in a letter
    log_scale = 0.0
    for frame in np.exp(log_probs.astype(np.float64)):
        likely = np.flatnonzero(frame > _NEGLIGIBLE).tolist()
        heard = [(letters[at], frame[at]) for at in likely if at != BLANK]
        grown: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for text, (in_blank, in_letter) in beam.items():
            grown[text][0] += (in_blank + in_letter) * frame[BLANK]
            for letter, probability in heard:
                if letter == " " and text[-1:] in ("", " "):
                    grown[text][1] += (in_blank + in_letter) * probability
                elif letter == text[-1:]:
                    grown[text][1] += in_letter * probability
                    grown[text + letter][1] += in_blank * probability
                else:
                    grown[text + letter][1] += (in_blank + in_letter) * probability
        best = heapq.nlargest(beam_size, grown.items(), key=lambda item: sum(item[1]))
        scale = sum(best[0][1])  # so that a long utterance does not underflow
        beam = {text: (a / scale, b / scale) for text, (a, b) in best if a + b}
        log_scale += np.log(scale)
    totals: dict[str, float] = defaultdict(float)
    for text, masses in beam.items():
        totals[text.strip()] += sum(masses)
    ranked = sorted(totals.items(), key=lambda item: -item[1])
    return [(text, float(np.log(mass) + log_scale)) for text, mass in ranked]
