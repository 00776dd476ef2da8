import json
import random

import pytest

import kerasmt
from benchmarks import cleaning
from kerasmt.cli.application import run


def language(seed, letters):
    draw = random.Random(seed)
    syllables = ["".join(draw.choices(letters, k=2)) for _ in range(25)]
    return ["".join(draw.choices(syllables, k=draw.randint(1, 3))) for _ in range(300)]


@pytest.fixture(scope="module")
def invented():
    """Pairs in two languages that no identifier knows, and sentences in a third."""
    draw, weights = random.Random(0), [1 / rank for rank in range(3, 303)]
    meanings = [draw.choices(range(300), weights, k=draw.randint(6, 14)) for _ in range(1500)]
    first, second, third = (
        [" ".join(words[at] for at in meaning) for meaning in meanings]
        for words in (language(seed, "aeioubdgklmnprst") for seed in range(3))
    )
    return list(zip(first, second, strict=True)), third


def test_languages_are_learned_from_the_corpus_itself(invented):
    shares = cleaning.removed_shares(*cleaning.spoilt(*invented, share=0.15))
    assert shares.pop("good") < 2
    assert min(shares.values()) > 90


def test_news_with_a_tenth_spoilt(real_data):
    shares = {label: row["Per cent removed"] for label, row in cleaning.planted().items()}
    assert shares.pop("good") <= 4
    assert shares.pop("misaligned") >= 50
    assert min(shares.values()) >= 95


def test_a_few_misaligned_pairs_are_found_in_small_corpora_of_any_kind(real_data):
    for name, row in cleaning.few().items():
        assert row["% of misaligned"] > 50, name


def test_captions_with_rare_words_are_not_in_a_wrong_language(real_data):
    captions = kerasmt.datasets.multi30k("en", "de").train[:2000]
    assert len(captions.clean()) >= len(captions) - 10


@pytest.mark.parametrize("seed", range(3))
def test_words_that_occur_once_hide_no_misaligned_pair(invented, seed):
    draw = random.Random(seed)

    def with_rare_words(text):
        rare = ("".join(draw.choices("aeioubdgklmnprst", k=5)) for _ in range(6))
        return " ".join([text, *rare])

    pairs = [tuple(map(with_rare_words, pair)) for pair in invented[0][:600]]
    shares = cleaning.removed_shares(*cleaning.spoilt(pairs, invented[1], 0.025, ["misaligned"]))
    assert shares["misaligned"] > 50
    assert shares["good"] < 2


def test_odd_words_among_common_ones_are_not_another_language(invented):
    draw = random.Random(0)
    odd = [
        tuple(f"{text} {''.join(draw.choices('cfhjqvwxyz', k=14))}" for text in pair)
        for pair in invented[0][:20]
    ]
    corpus = kerasmt.ParallelCorpus([*odd, *invented[0][len(odd) :]])
    assert set(odd) <= set(corpus.clean(keep="unrelated"))


FAULTY = {
    "blank": ("Yes.", " "),
    "duplicate": ("Good  night.", "Bonne nuit."),
    "copy": ("Good day!", "good day"),
    "length": ("No.", "Non, il ne faut jamais dire une chose pareille à personne."),
}
FEW = [("Good night.", "Bonne nuit."), ("Hi.", "Bonjour à tous."), ("Thank you.", "Merci bien.")]


@pytest.mark.parametrize("reason", FAULTY)
def test_each_reason_can_be_turned_off_and_what_went_is_written(reason, tmp_path):
    corpus = kerasmt.ParallelCorpus([*FEW, *FAULTY.values()])
    with pytest.warns(UserWarning, match="Not checked: language, swapped, unrelated"):
        assert list(corpus.clean(keep=reason, removed=tmp_path / "a.jsonl")) == [
            *FEW,
            FAULTY[reason],
        ]
    gone = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    others = {key: pair for key, pair in FAULTY.items() if key != reason}
    assert {one["reason"]: corpus[one["number"] - 1] for one in gone} == others


def test_shuffled_sides_get_a_warning_and_not_an_empty_corpus(invented):
    sources, targets = zip(*invented[0], strict=True)
    corpus = kerasmt.ParallelCorpus(zip(sources, targets[::-1], strict=True))
    with pytest.warns(UserWarning, match="no more related than shuffled"):
        assert len(corpus.clean()) > 0.8 * len(corpus)


def test_the_command_reports_each_reason_and_never_changes_its_input(invented, tmp_path, capsys):
    path, kept = tmp_path / "a.jsonl", tmp_path / "kept.jsonl"
    pairs = [*invented[0], invented[0][5][::-1]]
    path.write_text(before := "".join(f"{json.dumps(pair)}\n" for pair in pairs))
    assert run(["corpus", str(path), "--clean", "--output", str(kept)]) == 0
    assert "other's language): 1\n    1,501  " in capsys.readouterr().out
    assert kerasmt.read_parallel(kept) == kerasmt.read_parallel(path).clean()
    assert run(["corpus", str(path), "--clean", "--output", str(path)]) == 1
    with pytest.raises(FileExistsError):
        kerasmt.read_parallel(path).clean(removed=path)
    assert path.read_text() == before
