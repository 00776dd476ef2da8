import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.prose.stand_ins import answering, shown, through

WORDS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot"]


def backwards(source):
    """A language that spells each word backwards, and has them in the opposite order."""
    return source.rstrip(".").lower()[::-1] + "."


def score(sources, targets, places):
    """A word is likely just if its source word is there."""
    return [
        np.cumsum(
            [0 if word[::-1] in source.lower() else -9 for word in re.findall(r"\w+", target)]
        )
        for source, target in zip(sources, targets, strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("alpha **bravo** charlie delta.", "atled eilrahc **ovarb** ahpla."),
        ("[alpha](a.html) [bravo](b.html) echo.", "ohce [ovarb](b.html) [ahpla](a.html)."),
        ("<i>alpha <b>bravo</b> echo</i> delta.", "atled <i>ohce <b>ovarb</b> ahpla</i>."),
        ("alpha bravo[^1] charlie delta.", "atled eilrahc ovarb[^1] ahpla."),
        ("<b>alpha bravo.</b>", "<b>ovarb ahpla.</b>"),
    ],
)
def test_marks_go_round_the_words_that_translate_theirs(text, result):
    assert through(backwards, text, score=score).text == result


def test_with_no_scores_marks_keep_their_place_in_proportion():
    assert answering("Le chien est noir.", "The dog is <b>black</b>.").text.endswith("<b>noir</b>.")
    assert answering("Vois Paris demain.", "Tomorrow see *Paris*.").text == "Vois *Paris* demain."


def marked(inner):
    tagged = st.tuples(st.sampled_from("biu"), inner).map(lambda t: f"<{t[0]}>{t[1]}</{t[0]}>")
    return st.lists(inner | tagged, min_size=1, max_size=3).map(" ".join)


MARKED = st.recursive(
    st.sampled_from([*WORDS, "golf<x/>", "{name}", "a<i></i>", "hotel. India"]),
    marked,
    max_leaves=8,
)


@given(MARKED, st.sampled_from([backwards, str, lambda _: "Non.", lambda _: ""]), st.booleans())
def test_marks_change_no_word_and_stay_well_formed(text, model, has_scores):
    def untagged(text):
        return re.sub("<[^>]*>", "", text)

    text, traits = f"We say {text} now.", {"score": score if has_scores else None}
    assert shown(text) == shown(untagged(text))
    result = through(model, text, **traits).text
    assert untagged(result).split() == through(model, untagged(text), **traits).text.split()
    ElementTree.fromstring(f"<p>{result}</p>")
    assert sorted(re.findall("<[^>]*>", result)) == sorted(re.findall("<[^>]*>", text))
