import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kerasmt
from kerasmt.saving.weights_file import load_weights
from kerasmt.saving.zoo import ZOO
from kerasmt.tokens.token_ids import TokenIds
from recipes.general import packing
from recipes.general.fixed_shapes import SIDES, height, in_fixed_shapes
from recipes.general.folders import PACKED, jax_folder
from recipes.general.packing import pack_design, pack_text
from recipes.general.record import read_recipe, write_recipe
from recipes.general.text import without_matches
from tests import small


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


@given(st.lists(st.tuples(st.integers(1, 200), st.integers(1, 200)), min_size=1, max_size=60))
def test_fixed_shapes_hold_each_pair_that_fits_once_and_whole(lengths):
    pairs = [([at + 1] * k, [at + 1] * m) for at, (k, m) in enumerate(lengths)]
    examples = dict(zip(SIDES, map(TokenIds.from_lists, zip(*pairs, strict=True)), strict=True))
    found, widths = [], (8, 40, 150)
    for batch in in_fixed_shapes(examples, widths, 512):
        assert {values.shape for values in batch.values()} < {(height(w, 512), w) for w in widths}
        for source, target, mask in zip(*map(batch.get, (*SIDES, "mask")), strict=True):
            if mask.any():
                assert source[-1] == 0
                assert target[mask].tolist() == [*target[target > 0], 0]
                found.append((source[source > 0].tolist(), target[target > 0].tolist()))
    assert sorted(found) == [pair for pair in pairs if max(map(len, pair)) < widths[-1]]


ON_JAX = """
    import os, sys
    sys.modules["tensorflow"] = sys.modules["tensorflow_text"] = None  # as if not installed
    from recipes.general import on_jax

    def train(design, stages, reverse=False):
        on_jax.STAGES = stages
        run = on_jax.Run(design, reverse, 256, "float32", workers=1)
        run.train(steps=80)
        run.pools.close()

    os.chdir(sys.argv[1])
    on_jax.WIDTHS = (16,)
    train("whole", (1,))
    train("resumed", (0.3,))
    train("resumed", (0.3, 1))
    train("whole", (1,), reverse=True)
"""


@pytest.mark.slow
def test_a_packed_design_trains_and_resumes_on_jax_and_opens_on_tensorflow(tmp_path):
    corpus = small.counting(300, longest=2)
    options = {"tokenizer": "subword", "prose": True, "shared_vocabulary": True, "dropout": 0.1}
    model = small.task("rctm1", corpus, hidden_dim=24, **options)
    model.compile(kerasmt.optimizers.ScheduledMuon(0.03))
    pack_text(model.preprocessor, corpus, tmp_path / PACKED)
    for design in ("whole", "resumed"):
        pack_design(model, tmp_path / PACKED / f"{design}.json")
    small.in_new_process(ON_JAX, tmp_path, KERAS_BACKEND="jax")

    whole, resumed = (tmp_path / jax_folder(design, False) for design in ("whole", "resumed"))
    stages = json.loads((resumed / "stages.json").read_text())
    assert [stage["place"]["step"] for stage in stages] == [24, 80]
    np.testing.assert_equal(*(dict(np.load(run / "state.npz")) for run in (whole, resumed)))
    for reverse, pairs in ((False, corpus), (True, corpus.reversed())):
        before = model.perplexity(pairs)
        load_weights(model.backbone, tmp_path / jax_folder("whole", reverse) / "80.weights.h5")
        assert model.perplexity(pairs) < 0.1 * before


def test_a_design_with_a_mix_of_its_own_is_not_packed_with_the_common_one(monkeypatch, capsys):
    monkeypatch.setattr(
        "sys.argv", ["packing", "pack", "ssru-6+2", "gru-wide-2+1-more-europarl", "--words", "9"]
    )
    with pytest.raises(SystemExit):
        packing.main()
    assert "more-europarl mixes the corpora in its own way" in capsys.readouterr().err
