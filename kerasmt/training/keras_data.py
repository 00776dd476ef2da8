"""A batch as the `data` of Keras's `train_step`, and that step's logs as sums."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import keras
from keras import ops

from kerasmt.kernels.tensors import Nested, Tensor
from kerasmt.layers.sequences import sentence_mask
from kerasmt.tokens.batches import Batch

# Beside the token ids, `x` may hold a replica's `share` of the batch's tokens, and the `state` of
# running text. The stock steps log the new state, and the tokens that their means are over.
SHARE, STATE, TOKENS = "share", "state", "target_tokens"


class Outcome(NamedTuple):
    """Of one step."""

    sums: Tensor  # of the loss, of -log P and of the tokens
    logs: dict[str, Tensor]  # whatever else a subclass's step returned
    state: Nested


def zero_totals(weights: Sequence[keras.Variable]) -> Nested:
    """The gradients, the sums and the state of no batch at all."""
    return [ops.zeros(weight.shape) for weight in weights], (ops.zeros(3), ())


def count_tokens(batch: Batch) -> Tensor:
    return ops.sum(ops.cast(batch["mask"], "float32"))


def _token_weights(weights: Tensor | None, mask: Tensor) -> Tensor:
    weights = ops.cast(1.0 if weights is None else weights, "float32")
    return ops.cast(mask, "float32") * (weights[:, None] if len(weights.shape) == 1 else weights)


def as_keras_data(batch: Batch) -> tuple[dict[str, Tensor], Tensor, Tensor]:
    """`(x, y, sample_weight)`, with a weight for each token, which is zero at the padding."""
    x = {name: ids for name, ids in batch.items() if name.endswith("_ids")}
    weights = _token_weights(batch.get("weights"), batch["mask"])
    return x | {"padding_mask": batch["mask"]}, batch["target_ids"], weights


def as_batch(x: Any, y: Tensor = None, sample_weight: Tensor = None) -> Batch:
    """Undo `as_keras_data`. What the preprocessor returns will also do for `x`."""
    x = dict(x or {}) | ({} if y is None else {"target_ids": y})
    batch = {name: ops.convert_to_tensor(ids) for name, ids in x.items() if name.endswith("_ids")}
    mask = x["padding_mask"] if "padding_mask" in x else sentence_mask(batch["target_ids"])
    weights = x.get("weight") if sample_weight is None else sample_weight
    return batch | {"mask": mask, "weights": _token_weights(weights, mask)}


def as_logs(sums: Tensor, state: Nested) -> dict[str, Nested]:
    loss, surprise, tokens = ops.unstack(sums, 3)
    count = ops.maximum(tokens, 1)
    logs = {"loss": loss / count, "perplexity": ops.exp(surprise / count), TOKENS: tokens}
    return logs | ({STATE: state} if keras.tree.flatten(state) else {})


def outcome_of(
    step: Callable[[Any], dict[str, Any]], batch: Batch, state: Nested, share: Tensor = None
) -> Outcome:
    """Call `train_step` or `test_step`, which may be a subclass's own."""
    x, y, sample_weight = as_keras_data(batch)
    x |= {} if share is None else {SHARE: share}
    x |= {STATE: state} if keras.tree.flatten(state) else {}
    logs = dict(step((x, y, sample_weight)))
    new = keras.tree.map_structure(lambda a, b: ops.cast(a, b.dtype), logs.pop(STATE, state), state)
    sums = ops.zeros(3)
    if TOKENS in logs:
        sums = ops.stack([logs.pop("loss"), ops.log(logs.pop("perplexity")), 1.0]) * logs.pop(
            TOKENS
        )
    return Outcome(sums, {name: ops.cast(v, "float32") for name, v in flat(logs).items()}, new)


def flat(logs: dict[str, Any]) -> dict[str, Tensor]:
    """The compiled metrics' result is a dictionary of its own."""
    found: dict[str, Tensor] = {}
    for name, value in logs.items():
        found |= flat(value) if isinstance(value, dict) else {name: value}
    return found
