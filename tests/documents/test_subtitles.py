import pytest
import srt
import webvtt
from hypothesis import given
from hypothesis import strategies as st

import kerasmt
from benchmarks.documents import writers
from benchmarks.documents.stand_ins import StandIn


def cues(*texts):
    return "".join(
        f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{text}\n\n" for n, text in enumerate(texts, 7)
    )


def test_a_sentence_over_two_cues_is_translated_whole(doubles, model):
    doubles(
        "a.srt",
        cues("<i>W@ told th@m that</i>", "th@ <b>old hous@</b> was sold.", "- Y@s\n- N@v@r!"),
    )
    assert model.seen == ["We told them that the old house was sold.", "Yes.", "Never!"]


@pytest.mark.parametrize(
    ("first", "shown"),
    [
        ("♪ My heart is warm ♪", "my heart is warm."),
        ("THREE YEARS LATER", "three years later."),
        ("Three years later", "three years later."),
        ("I think that you--", "i think that you."),
        ("[door closes]", "[door closes]."),
    ],
)
def test_a_song_a_caption_or_an_interruption_stands_alone(translated, model, first, shown):
    written = list(srt.parse(translated("a.srt", cues(first, "Where are you?"))))
    assert [sentence.lower() for sentence in model.seen] == [shown, "where are you?"]
    assert written[1].content == "Wheeree aree you?"
    assert written[0].content[-2:].strip("eErRmsS]") == first[-2:].strip("eErRmsS]")


def test_a_speakers_label_stays(doubles, model):
    doubles("a.srt", cues("PETE: I n@@d h@lp.", "Eve: Y@s.\nEve: W@ do.", "H@r@: th@ k@y."))
    assert model.seen[0] == "I need help."


def test_cues_with_no_numbers_are_numbered_in_order(translated):
    text = "00:00:01,000 --> 00:00:02,000\nYes.\n\n00:00:03,000 --> 00:00:04,000\nNo.\n"
    assert [cue.index for cue in srt.parse(translated("a.srt", text))] == [1, 2]


WORDS = st.lists(
    st.sampled_from(["the", "a", "remember", "evening,", "<i>here</i>", "me."]),
    min_size=1,
    max_size=8,
)


@given(st.lists(WORDS.map(" ".join), min_size=1, max_size=4))
def test_lines_are_wrapped_again_and_no_word_is_lost(tmp_path_factory, texts):
    source = writers.write(tmp_path_factory.mktemp("cues") / "a.srt", texts)
    kerasmt.translate_file(
        StandIn(lambda text: text.replace("e", "ee")), source, source.with_stem("b")
    )
    written = [cue.content for cue in srt.parse(source.with_stem("b").read_text())]
    assert (
        " ".join(written).replace("...", "").split() == " ".join(texts).replace("e", "ee").split()
    )
    lines = "\n".join(written).replace("<i>", "").replace("</i>", "").split("\n")
    assert max(map(len, lines)) <= 42
    assert len(written) == len(texts)


VTT = """WEBVTT - The film

STYLE
::cue { the: e }

NOTE The note

the-cue
00:01.000 --> 00:02.000 line:0 align:end
<v Pete Lee>W@ s@@ &amp; <c.red>h@ar</c>.

00:02.000 --> 00:03.000
<v Eve>Y@s.</v>
<v Pete>N@v@r <00:02.500>th@n.</v>
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_webvtt_keeps_its_settings_speakers_and_notes(doubles, line_end):
    doubles("a.vtt", VTT.replace("\n", line_end))


def test_what_the_model_writes_cannot_end_a_cue(translated, model):
    model.change = lambda sentence: "a --> b < c"
    assert len(webvtt.from_string(translated("a.vtt", VTT.replace("@", "e")))) == 2


def test_webvtt_is_read_as_pairs_with_srt(tmp_path):
    files = writers.write(tmp_path / "en.vtt", ["R&D"]), writers.write(tmp_path / "fr.srt", ["RD"])
    assert list(kerasmt.read_parallel(*files)) == [("R&D", "RD")]


@pytest.mark.parametrize("rest", ["", "\n", "\nNo.\n\n3\n00:00:05,000 --> 00:00:06,000\nYes.\n"])
def test_a_cue_with_no_times_does_not_join_the_one_before(translated, rest):
    with pytest.raises(ValueError, match="line 5: '2' is not a cue"):
        translated("a.srt", f"1\n00:00:01,000 --> 00:00:02,000\nYes.\n\n2{rest}")
