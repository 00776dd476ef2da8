import pytest

import kerasmt
from kerasmt import distilling


def test_a_stopped_teacher_translates_each_sentence_once(tmp_path, monkeypatch):
    monkeypatch.setattr(distilling, "SENTENCES_IN_A_SHARD", 2)
    sentences, asked = [f"word {at}" for at in range(9)], []

    def teacher(batch):
        if asked == sentences[:4]:
            asked.append("stop")
            raise KeyboardInterrupt
        asked.extend(batch)
        return [each.upper() for each in batch]

    with pytest.raises(KeyboardInterrupt):
        kerasmt.distil(teacher, sentences, tmp_path)
    assert len(kerasmt.distil(teacher, sentences, tmp_path, minutes=0)) == 6
    pairs = kerasmt.distil(teacher, [*sentences, "", sentences[0]], tmp_path)
    assert asked == [*sentences[:4], "stop", *sentences[4:]]
    assert list(pairs) == [(each, each.upper()) for each in sentences]


def test_unsound_translations_are_left_out():
    answers = {
        "The shop is closed today.": "Le magasin est fermé aujourd'hui.",
        "The shop is open today.": "The shop is open today.",
        "It is raining.": "Il pleut pleut pleut pleut pleut.",
        "We will all meet at the station before the first train leaves.": "Nous.",
        "Thank you.": " ",
    }
    pairs = kerasmt.distil(lambda batch: map(answers.get, batch), answers)
    assert list(pairs) == list(answers.items())[:1]
    with pytest.raises(ValueError, match="a string for each of 5"):
        kerasmt.distil(lambda batch: batch[1:], answers)


def test_a_script_of_three_bytes_a_letter_is_not_out_of_size():
    english = "The government announced new measures to help farmers on Monday."
    hindi = "सरकार ने सोमवार को किसानों की मदद के लिए नए उपायों की घोषणा की।"
    answers = {english: hindi, hindi: english, "On Monday.": hindi}
    pairs = kerasmt.distil(lambda batch: map(answers.get, batch), answers)
    assert list(pairs) == list(answers.items())[:2]
