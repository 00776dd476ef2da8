import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.speech.ctc import likeliest_texts
from benchmarks.speech.transcripts import transcript

LETTERS = ["", "a", "b", " "]


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_a_wide_beam_gives_each_text_the_sum_over_all_its_paths(seed, frames):
    probabilities = np.random.default_rng(seed).dirichlet([3] * len(LETTERS), frames)
    expected = Counter()
    for path in itertools.product(range(len(LETTERS)), repeat=frames):
        spelt = "".join(LETTERS[at] for at, _ in itertools.groupby(path))
        expected[" ".join(spelt.split())] += probabilities[range(frames), path].prod()
    found = likeliest_texts(np.log(probabilities), LETTERS, beam_size=1000)
    assert {text: np.exp(total) for text, total in found} == pytest.approx(expected)
    assert found[0][0] == expected.most_common(1)[0][0]


def test_a_transcript_has_only_what_a_recogniser_can_write():
    line = "\" We shouldn 't , \" said Ukraine 's well-known ' expert ' ."
    assert transcript(line) == "we shouldn't said ukraine's well known expert"
