"""Looking inside a model, one sentence at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from keras import ops, tree

from kerasmt._support.display import Tabular
from kerasmt._support.options import check_choice, check_count
from kerasmt.kernels.tensors import Tensor
from kerasmt.layers.sequences import END
from kerasmt.layers.showing import Shown, tracing
from kerasmt.tasks.inference import Inference
from kerasmt.tokens.token_ids import Examples, TokenIds, check_lengths
from kerasmt.tokens.tokenizer import Tokenizer

Prefix = str | list[str] | tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Trace(Tabular):
    """What a model computed for one sentence. Row `i` is the step that predicts `tokens[i]`.

    Attributes:
        text: The target.
        tokens: Its tokens, and then the end symbol.
        log_probs: The natural log of each token's probability. They sum to the model's `score`.
        states: Arrays of shape (tokens, units), by name. Every model has `"decoder"`.
        gates: Arrays of shape (tokens, gates, units), by the name of the state that they write.
        gate_names: The gates of each of those arrays, in order.
        source_tokens: The source's tokens, and then the end symbol.
        source_states: Arrays of shape (source tokens, units), by name.
    """

    text: str
    tokens: list[str]
    log_probs: np.ndarray
    states: dict[str, np.ndarray] = field(repr=False)
    gates: dict[str, np.ndarray] = field(repr=False)
    gate_names: dict[str, tuple[str, ...]]
    source_tokens: list[str]
    source_states: dict[str, np.ndarray] = field(repr=False)

    def gates_of(self, name: str = "decoder") -> dict[str, np.ndarray]:
        """One part's gates by their names, each of shape (tokens, units)."""
        if not self.gates:
            raise ValueError("This model shows no gates.")
        check_choice("name", name, self.gates)
        return dict(zip(self.gate_names[name], self.gates[name].swapaxes(0, 1), strict=True))

    def _table(self) -> Any:
        columns = self.tokens, self.log_probs.tolist(), np.exp(self.log_probs).tolist()
        return ["token", "log_prob", "probability"], zip(*columns, strict=True)


class NextToken(NamedTuple):
    """A token as the vocabulary spells it, and the probability that it comes next."""

    token: str
    probability: float


def check_strings(**arguments: Any) -> None:
    for name, value in arguments.items():
        if not isinstance(value, str):
            raise TypeError(f"{name} must be one string, not a {type(value).__name__}.")


def tokens_of(tokenizer: Tokenizer, sentence: TokenIds) -> list[str]:
    vocabulary = tokenizer.get_vocabulary()
    return [vocabulary[token] for token in sentence.stream()]


def trace(inference: Inference, tokenizers: Mapping[str, Tokenizer], examples: Examples) -> Trace:
    log_probs, prior = inference.log_probs(examples)
    log_probs[-1] += prior[0]  # a length that is chosen first is the price of ending here
    tokens = {side: tokens_of(tokenizers[side], ids) for side, ids in examples.items()}
    inputs = {side: ops.convert_to_tensor(ids.stream()[None]) for side, ids in examples.items()}
    with tracing() as shown:
        features = inference.backbones[0](inputs)
    shown.setdefault("decoder", Shown(tree.flatten(features)[0], {}, of_source=False))

    def rows(name: str, values: Tensor, side: str = "target") -> np.ndarray:
        array, count = ops.convert_to_numpy(ops.cast(values, "float32")), len(tokens[f"{side}_ids"])
        if array.ndim != 3 or array.shape[:2] != (1, count):
            raise ValueError(
                f"{name!r} is shown with shape {array.shape}. It needs (batch, {side} length, "
                f"units), which here is (1, {count}, units)."
            )
        return array[0]

    gated = {name: part.gates for name, part in shown.items() if part.gates}
    return Trace(
        text=tokenizers["target_ids"].text_of(examples["target_ids"].values.tolist()),
        tokens=tokens["target_ids"],
        log_probs=log_probs,
        states={
            name: rows(name, part.states) for name, part in shown.items() if not part.of_source
        },
        gates={
            name: np.stack([rows(*gate) for gate in gates.items()], axis=1)
            for name, gates in gated.items()
        },
        gate_names={name: tuple(gates) for name, gates in gated.items()},
        source_tokens=tokens.get("source_ids", []),
        source_states={
            name: rows(name, part.states, "source")
            for name, part in shown.items()
            if part.of_source
        },
    )


def next_tokens(
    inference: Inference, tokenizer: Tokenizer, source: TokenIds, prefix: Prefix, n: int
) -> list[NextToken]:
    check_count("n", n)
    vocabulary = tokenizer.get_vocabulary()
    if isinstance(prefix, str):
        written = tokenizer.encode([prefix.rstrip()])  # a space belongs to the token after it
    else:
        written = TokenIds.from_lists([[_id_of(token, vocabulary) for token in prefix]])
    check_lengths({"target_ids": written})
    probabilities = np.exp(inference.next_log_probs(source, written))
    likeliest = np.argsort(-probabilities, kind="stable")[:n]
    return [NextToken(vocabulary[at], float(probabilities[at])) for at in likeliest]


def _id_of(token: str, vocabulary: list[str]) -> int:
    if token == vocabulary[END]:
        raise ValueError(f"The prefix holds the end symbol, {token}, and nothing follows that.")
    if token not in vocabulary:
        raise ValueError(f"{token!r} is not a token of this model. Give the prefix as one string.")
    return vocabulary.index(token)
