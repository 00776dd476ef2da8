"""Files as people and programs really write them."""

import pandas
import pytest

from kerasmt.corpora import ParallelCorpus, read_parallel

PAIRS = [
    ("It is late.", "Il est tard."),
    ("We are here now.", "Nous sommes ici."),
    ("Go on.", "Va."),
]


def as_tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "header",
    [("fr", "bam"), ("Igbo", "Yoruba"), ("wol", "fr"), ("haoussa", "Wolof"), ("sw", "lug_UG")],
)
def test_any_two_languages_are_a_header(write, header):
    assert list(read_parallel(write("a.tsv", as_tsv([header, *PAIRS])))) == PAIRS


@pytest.mark.parametrize("first", [("Yes", "Oui"), ("Hello", "Salut"), ("cat", "chat")])
def test_short_words_are_a_pair(write, first):
    assert read_parallel(write("a.tsv", as_tsv([first, *PAIRS])))[0] == first


def test_a_language_is_chosen_by_its_code_under_its_name(write):
    path = write("a.tsv", as_tsv([("Igbo", "Yoruba"), *PAIRS]))
    assert read_parallel(path, columns=("yoruba", "igbo"))[0] == PAIRS[0][::-1]


@pytest.mark.parametrize("cell", ["Two\tcolumns here.", "Two\nlines here.", 'A "quote"\nand more.'])
@pytest.mark.parametrize("side", [0, 1])
def test_a_tsv_from_pandas_reads_whatever_its_cells_hold(tmp_path, cell, side):
    pairs = [*PAIRS * 30, (cell, "Plain.")[:: 1 - 2 * side]]
    pandas.DataFrame(pairs, columns=["en", "fr"]).to_csv(tmp_path / "a.tsv", sep="\t", index=False)
    assert list(read_parallel(tmp_path / "a.tsv")) == pairs


def test_tar_is_also_a_language(write):
    assert list(read_parallel(write("train.es", "Hola.\n"), write("train.tar", "Kuira.\n"))) == [
        ("Hola.", "Kuira.")
    ]


@pytest.mark.parametrize("case", [str, str.title])
def test_a_glossary_may_hold_the_names_of_roles(write, case):
    text = case("file,fichier\nsave,enregistrer\nreference,source\nopen,ouvrir\n")
    assert list(read_parallel(write("a.csv", text))) == [
        tuple(line.split(",")) for line in text.split()
    ]


def test_what_a_reader_leaves_out_is_counted_in_a_warning(write, recwarn):
    read_parallel(write("a.tsv", as_tsv([("en", "fr"), (), *PAIRS])))
    assert not recwarn
    text = 'msgid "a"\nmsgstr "b"\n\nmsgid "c"\nmsgstr ""\n\nmsgid "d"\nmsgstr ""\n'
    with pytest.warns(UserWarning, match=r"a\.po: left out 2 \(untranslated entry\)"):
        read_parallel(write("a.po", text))


def test_a_split_keeps_sources_together_that_differ_in_their_last_mark():
    corpus = ParallelCorpus(
        (f"Go {at}{end}", f"Va {at}") for at in range(99) for end in (".", " !", "")
    )
    train, held_out = corpus.split(30)
    assert len(held_out) == 30
    assert set(train.targets).isdisjoint(held_out.targets)
