import pytest

import kerasmt
from benchmarks.general.packing import pack
from benchmarks.general.text import without_matches
from tests import small


def test_a_pair_that_matches_a_held_out_sentence_on_either_side_is_removed():
    pairs = [("It's late!", "a"), ("b", "il est  tard"), ("It is late.", "Il se fait tard.")]
    assert list(without_matches(pairs, [("its late", "Il est tard.")])) == pairs[2:]


@pytest.mark.slow
def test_a_packed_design_trains_and_resumes_on_jax_and_opens_on_tensorflow(tmp_path):
    corpus = small.counting(300, longest=2)
    model = small.task("rctm1", corpus, tokenizer="subword", prose=True, hidden_dim=24)
    model.compile(kerasmt.optimizers.ScheduledMuon(0.03))
    pack(model, corpus, tmp_path)
    program = """
        import sys
        from pathlib import Path
        sys.modules["tensorflow"] = sys.modules["tensorflow_text"] = None  # as if not installed
        from benchmarks.general import on_jax

        on_jax.WIDTHS = (16,)
        for minutes in (0, 9):
            on_jax.train(Path(sys.argv[1]), 80, 256, minutes, "float32")
    """
    printed = small.in_new_process(program, tmp_path, KERAS_BACKEND="jax")
    assert [line.split(":")[0] for line in printed.splitlines()] == ["Step 1", "Step 80"]
    before = model.perplexity(corpus)
    model.backbone.load_weights(tmp_path / "trained.weights.h5")
    assert model.perplexity(corpus) < 0.05 * before
