"""Input that nobody means. A pattern that backtracked would not finish the long ones for hours."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fuzz import FORMATS, PIECES, StandIn, through_a_file
from kerasmt.prose import Draft, checks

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


@pytest.mark.parametrize(
    "draft",
    [
        "सरकार ने अभी तक स्कूलों के नए बजट पर कोई निर्णय नहीं लिया है।",
        "政府尚未就学校的新预算作出决定。",
        "Правительство ещё не приняло решения о новом бюджете школ.",
        "정부는 학교의 새 예산을 아직 결정하지 않았습니다.",
    ],
)
def test_a_sound_draft_in_another_script_is_not_out_of_size(draft):
    source = "The government has not yet decided on the new budget for schools."
    assert not list(checks.doubts(source, Draft(draft)))
    assert list(checks.doubts(source, Draft(draft[:2])))
