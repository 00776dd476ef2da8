"""Input that nobody means. A pattern that backtracked would not finish the long ones for hours."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fuzz import FORMATS, PIECES, StandIn, through_a_file

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@settings(max_examples=400)
@given(TEXTS, st.none() | TEXTS)
def test_any_text_and_any_answer_give_a_translation(text, answer):
    assert isinstance(StandIn(answer).translate(text, glossary={"a": "é"}), str)


@given(TEXTS, st.none() | TEXTS, st.sampled_from(FORMATS))
def test_any_file_is_translated_or_refused(text, answer, suffix):
    through_a_file(text, suffix, StandIn(answer))


@pytest.mark.parametrize("unit", [".", "!", " ", ", ", "a-", "a.", "[", "<", "{", "`", "1"])
def test_a_long_run_of_one_thing_comes_back(unit):
    text = f"Introduction{unit * 100_000}1"
    assert StandIn().translate(text).startswith("Introduction")
