import pytest
import sacrebleu

import kerasmt
from kerasmt.evaluation.metrics import bleu_tokenizer
from kerasmt.tasks.results import Candidates
from tests import small

TEST = small.counting(120, longest=12)
SPOILT = [" ".join(sorted(text.split())) for text in TEST.targets]


def test_compare_tells_a_real_gain_from_a_slight_one():
    slight = [*TEST.targets[:1], *SPOILT[1:]]
    found = kerasmt.compare({"old": SPOILT, "slight": slight, "new": TEST.targets}, TEST)
    assert found["old"].bleu == pytest.approx(sacrebleu.corpus_bleu(SPOILT, [TEST.targets]).score)
    assert found["new"].bleu_p_value < 0.01 < 0.05 < found["slight"].bleu_p_value


def test_each_length_bucket_has_its_own_bleu_and_count():
    short, long = kerasmt.bleu_by_length(SPOILT, TEST, bounds=[6])
    rows = [row for row, source in enumerate(TEST.sources) if len(source.split()) > 6]
    expected = sacrebleu.corpus_bleu([SPOILT[r] for r in rows], [[TEST.targets[r] for r in rows]])
    assert long == (7, 12, len(rows), pytest.approx(expected.score))
    assert short.sentences == len(TEST) - len(rows)


def test_permuting_the_source_hurts_a_model_that_reads_order(translator):
    test = small.counting(50, longest=3)
    assert kerasmt.permuted_perplexity(translator, test) > 1.3 * translator.perplexity(test)


@pytest.mark.parametrize(
    ("text", "name"), [("The cat 猫.", "13a"), ("我爱你。", "zh"), ("猫が好きです。", "ja-mecab")]
)
def test_the_bleu_tokenizer_follows_the_script(text, name):
    assert bleu_tokenizer([text]) == name


def test_text_stays_text_in_a_notebook():
    candidates = Candidates([kerasmt.Candidate("<script>", -1.0, -1.0, True, (2, 0))])
    comparison = kerasmt.compare({"<script>": SPOILT, "b": SPOILT}, TEST, resamples=2)
    for table in (candidates, comparison):
        assert "&lt;script&gt;" in table._repr_html_()


@pytest.mark.parametrize("text", ["วันนี้อากาศดีมาก", "ថ្ងៃនេះអាកាសធាតុល្អណាស់"])
def test_a_script_without_spaces_scores_100_against_itself(text):
    (bucket,) = kerasmt.bleu_by_length([text], [("Nice weather.", text)])
    assert bucket.bleu == pytest.approx(100)


def test_references_without_sources_get_a_message_that_names_the_shapes():
    lines = ["the cat sat on the mat", "a dog ran in the park", "we like it very much"]
    systems = {"a": lines, "b": [line[2:] for line in lines]}
    for test in (lines, [[line, f"{line} today"] for line in lines], [lines, lines]):
        with pytest.raises(ValueError, match="dictionary from each source"):
            kerasmt.compare(systems, test)
    assert kerasmt.compare(systems, [["Oui.", line] for line in lines])["a"].bleu == pytest.approx(
        100
    )


def test_val_bleu_ignores_case_for_a_model_that_lowercases(translator):
    callback, logs = (
        kerasmt.callbacks.Bleu([("One two three", "Un Deux Trois")], tokenize="char"),
        {},
    )
    callback.set_model(translator)
    callback.on_validation(logs)
    assert logs["val_bleu"] == pytest.approx(100)
