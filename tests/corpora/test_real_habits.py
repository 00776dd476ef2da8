"""Files as people and programs really write them."""

import pandas
import pytest

from kerasmt import ParallelCorpus, read_parallel

PAIRS = [
    ("It is late.", "Il est tard."),
    ("We are here now.", "Nous sommes ici."),
    ("Go on.", "Va."),
]


def as_tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


GLOSSARY = [("cat", "chat"), ("dog", "chien")]
UNMISTAKABLE = [
    *[("fr", "bam"), ("FR", "BAM"), ("En", "Hau"), ("wol", "fr"), ("sw", "lug_UG")],
    *[("zul_Latn", "amh_Ethi"), ("zh-Hant-TW", "en"), ("yor_text", "ibo_text")],
    *[("Igbo", "Yoruba"), ("haoussa", "Wolof"), ("isiZulu", "isiXhosa"), ("Kirundi", "Luganda")],
    *[("Haitian Creole", "Northern Sotho"), ("Русский", "हिन्दी"), ("Deutsch", "Čeština")],
]


@pytest.mark.parametrize("header", UNMISTAKABLE)
def test_two_languages_are_a_header_even_above_single_words(write, header):
    assert list(read_parallel(write("a.tsv", as_tsv([header, *GLOSSARY])))) == GLOSSARY


@pytest.mark.parametrize(
    "header", [*UNMISTAKABLE, ("Twi", "Ewe"), ("es-419", "quy"), ("Spanish", "Rarámuri")]
)
def test_any_two_languages_are_a_header(write, header):
    assert list(read_parallel(write("a.tsv", as_tsv([header, *PAIRS])))) == PAIRS


@pytest.mark.parametrize(
    "first",
    [("Yes", "Oui"), ("Hello", "Salut"), ("cat", "chat"), ("No", "Non"), ("French", "français")],
)
def test_short_words_are_a_pair(write, first):
    assert read_parallel(write("a.tsv", as_tsv([first, *PAIRS])))[0] == first


def test_a_language_is_chosen_by_its_code_under_its_name(write):
    path = write("a.tsv", as_tsv([("Igbo", "Yoruba"), *PAIRS]))
    for columns in [("yoruba", "igbo"), ("yo", "ig"), ("yor", "ibo")]:
        assert read_parallel(path, columns=columns)[0] == PAIRS[0][::-1]


def test_an_id_does_not_stand_in_for_indonesian(write):
    path = write("a.jsonl", '{"id": "1", "en": "Yes", "ind": "Ya"}\n{"id": "2", "en": "No"}\n')
    with pytest.warns(UserWarning, match="lacks a side"):
        assert list(read_parallel(path, columns=("en", "ind"))) == [("Yes", "Ya")]


@pytest.mark.parametrize("cell", ["Two\tcolumns here.", "Two\nlines here.", 'A "quote"\nand more.'])
@pytest.mark.parametrize("side", [0, 1])
def test_a_tsv_from_pandas_reads_whatever_its_cells_hold(tmp_path, cell, side):
    pairs = [*PAIRS * 30, (cell, "Plain.")[:: 1 - 2 * side]]
    pandas.DataFrame(pairs, columns=["en", "fr"]).to_csv(tmp_path / "a.tsv", sep="\t", index=False)
    assert list(read_parallel(tmp_path / "a.tsv")) == pairs


def test_a_title_may_stand_above_a_tsv_from_pandas(write):
    pairs = [*PAIRS, ("Two\tcolumns.", "Plain.")]
    table = pandas.DataFrame(pairs, columns=["en", "fr"]).to_csv(sep="\t", index=False)
    assert list(read_parallel(write("a.tsv", f"My phrases\n{table}"))) == pairs


def test_tar_is_also_a_language(write):
    assert list(read_parallel(write("train.es", "Hola.\n"), write("train.tar", "Kuira.\n"))) == [
        ("Hola.", "Kuira.")
    ]


@pytest.mark.parametrize("case", [str, str.title])
@pytest.mark.parametrize(
    "text",
    [
        "file,fichier\nsave,enregistrer\nreference,source\nopen,ouvrir",
        "MP3 file,fichier MP3\nreference,source\nopen,ouvrir",
        "save file,enregistrer le fichier sous\nreference,source\nopen,ouvrir",
        "open,ouvrir\nreference,source\nAre you sure?,Êtes-vous sûr ?",
        "and,en\ncat,kat",
        "file,fichier\n\nreference,source\n\nopen,ouvrir",
        "open,abrir\nit,es\ncat,gato",
    ],
)
def test_a_glossary_may_hold_the_names_of_roles(write, case, text):
    text = case(text)
    assert list(read_parallel(write("a.csv", text))) == [
        tuple(line.split(",")) for line in text.splitlines() if line
    ]


def test_what_a_reader_leaves_out_is_counted_in_a_warning(write, recwarn):
    read_parallel(write("a.tsv", as_tsv([("en", "fr"), (), *PAIRS])))
    assert not recwarn
    with pytest.warns(UserWarning, match=r"left out 1 \(row above the header\)"):
        read_parallel(write("b.tsv", as_tsv([("Made by", "me"), ("en", "fr"), *PAIRS])))
    text = 'msgid "a"\nmsgstr "b"\n\nmsgid "c"\nmsgstr ""\n\nmsgid "d"\nmsgstr ""\n'
    with pytest.warns(UserWarning, match=r"a\.po: left out 2 \(untranslated entry\)"):
        read_parallel(write("a.po", text))


@pytest.mark.parametrize(
    "ends", [(".", " !", ""), (",", ";", ":"), ('."', '!"', " ? »"), ("።", "۔", "。")]
)
def test_a_split_keeps_sources_together_that_differ_in_their_last_mark(ends):
    corpus = ParallelCorpus((f"Go {at}{end}", f"Va {at}") for at in range(99) for end in ends)
    train, held_out = corpus.split(30)
    assert len(held_out) == 30
    assert set(train.targets).isdisjoint(held_out.targets)
