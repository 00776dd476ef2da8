from benchmarks.general.text import without_matches


def test_a_pair_that_matches_a_held_out_sentence_on_either_side_is_removed():
    pairs = [("It's late!", "a"), ("b", "il est  tard"), ("It is late.", "Il se fait tard.")]
    assert list(without_matches(pairs, [("its late", "Il est tard.")])) == pairs[2:]
