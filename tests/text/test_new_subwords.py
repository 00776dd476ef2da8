import functools
import itertools
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kerasmt
from kerasmt.tokens import extending
from kerasmt.tokens.kinds import learn_tokenizer

ENGLISH = kerasmt.datasets.phrasebook().train.sources[:500]
OTHERS = [
    "ƙungiyar ta ɗauka",
    "ሰላም ለዓለም።",
    "नमस्ते दुनिया",
    "Ẹ káàárọ̀ o",
    "你好，世界",
    "مرحبا بالعالم",
]


@functools.cache
def old_and_new():
    old = learn_tokenizer(ENGLISH, prose=True)
    return old, extending.extended(old, OTHERS * 10, 200)


@pytest.mark.parametrize("text", OTHERS)
def test_any_script_gets_whole_words_and_the_old_pieces_stay(text):
    old, new = old_and_new()
    ids = new.encode([unicodedata.normalize("NFD", text)]).values.tolist()
    assert new.text_of(ids) == unicodedata.normalize("NFC", text)
    assert len(ids) <= len(text.split()) + 2
    assert new.get_vocabulary()[: old.vocabulary_size()] == old.get_vocabulary()
    assert np.mean(new.encode(ENGLISH).values < old.vocabulary_size()) > 0.98


def test_subwords_suit_their_own_language_alone():
    old, _ = old_and_new()
    assert extending.suits(old, ENGLISH)
    assert not extending.suits(old, kerasmt.datasets.phrasebook().train.targets)


@given(st.dictionaries(st.text("abc", min_size=1, max_size=6), st.integers(1, 9), max_size=8))
def test_each_merge_is_the_commonest_pair_when_counted_afresh(counts):
    words = [list(word) for word in counts]
    for piece in extending._merges([list(word) for word in counts], list(counts.values())):
        uses = Counter()
        for word, count in zip(words, counts.values(), strict=True):
            for pair in itertools.pairwise(word):
                uses[pair] += count
        best = min(uses, key=lambda pair: (-uses[pair], pair))
        assert piece == "".join(best)
        words = [extending._merged(word, best) for word in words]


def test_a_few_sentences_without_spaces_are_enough_to_tell():
    assert not extending.suits(old_and_new()[0], ["政府周一宣布了帮助农民的新措施。"] * 40)
