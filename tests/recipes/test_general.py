from kerasmt.saving.zoo import ZOO
from recipes.general.record import read_recipe, write_recipe
from recipes.general.text import without_matches


def test_a_pair_that_matches_a_held_out_sentence_on_either_side_is_removed():
    long = "One two three four five six seven eight nine"
    pairs = [("It's late!", "a"), ("b", "il est  tard"), (f"{long}, he said.", "c")]
    kept = [("It is late.", "Il se fait tard.")]
    held_out = [("its late", "Il est tard."), (f"{long} ten.", "d")]
    assert list(without_matches(pairs + kept, held_out)) == kept


def test_a_later_run_adds_its_record_to_those_of_the_zoo(tmp_path):
    curve, earlier = (
        {"500": {"Hours": 0.5, "Millions of tokens": 2.0}},
        read_recipe(ZOO / "general_en_fr"),
    )
    write_recipe(tmp_path, earlier, ["train"], "2 cores", curve, 1000)
    *same, added = read_recipe(tmp_path)
    assert (same, added.keys() >= earlier[-1].keys(), added["steps"]) == (earlier, True, 500)
