"""Linear interpolation of language models: P(w | h) = sum_i weight_i P_i(w | h)."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from kerasmt.baselines.scoring import TokenScorer, learner_of
from kerasmt.baselines.word_list import predict_the_same_tokens, sentence_list

MAX_EM_ROUNDS = 2000
TOLERANCE = 1e-6  # in nats a token


class Mixture(TokenScorer):
    """Language models over one vocabulary, mixed token by token.

    ```python
    mixture = Mixture([network, network.dynamic(), five_gram]).fit(validation)
    mixture.weights
    mixture.perplexity(test)
    ```

    A model needs `tokenizer` and `token_log_probs`. The weights are equal until they are given
    or fitted.
    """

    def __init__(self, models: Iterable[Any], weights: Sequence[float] | None = None) -> None:
        self.models = tuple(models)
        if not self.models:
            raise ValueError("A mixture needs at least one model.")
        for number, model in enumerate(self.models, 1):
            if not hasattr(model, "token_log_probs") or not hasattr(model, "tokenizer"):
                raise TypeError(
                    f"Model {number} is a {type(model).__name__}. A mixture takes a list of "
                    "language models, which have `tokenizer` and `token_log_probs`."
                )
            if not predict_the_same_tokens(self.models[0].tokenizer, model.tokenizer):
                raise ValueError(
                    f"Models 1 and {number} have unlike tokenizers, so their probabilities are of "
                    "different tokens. Share one: "
                    "KneserNey.from_corpus(text, tokenizer=network.tokenizer)."
                )
        self.tokenizer = self.models[0].tokenizer
        given = np.ones(len(self.models)) if weights is None else np.array(weights, float)
        if given.shape != (len(self.models),) or given.min() < 0 or not 0 < given.sum() < np.inf:
            raise ValueError(f"Give {len(self.models)} weights, none negative and not all zero.")
        self.weights: np.ndarray = given / given.sum()

    @property
    def running_text(self) -> bool:
        """Whether a model carries its state from one sentence to the next."""
        return any(getattr(model, "running_text", False) for model in self.models)

    def fit(self, validation: Iterable[str]) -> Self:
        """Choose the weights with the lowest perplexity on text that no model trained on."""
        log_probs = self._each_models_log_probs(validation)
        log_probs = log_probs[:, np.isfinite(log_probs).any(axis=0)]  # no weights help the rest
        if log_probs.size == 0:
            raise ValueError("Fitting a mixture needs at least one sentence.")
        probs = np.exp(log_probs - log_probs.max(axis=0))
        weights = np.full(len(probs), 1 / len(probs))
        for _ in range(MAX_EM_ROUNDS):
            gains = probs @ (1 / (weights @ probs)) / probs.shape[1]
            weights *= gains
            # The likelihood is concave, so the best weights gain at most log(max(gains)) more.
            if np.log(gains.max()) < TOLERANCE:
                break
        self.weights = weights / weights.sum()
        return self

    def token_log_probs(self, sentences: str | Iterable[str], dynamic: bool = False) -> np.ndarray:
        """One flat array of natural logs: each sentence's tokens, then its end symbol.

        With `dynamic`, the models that can be evaluated dynamically are.
        """
        return self._mixed(self._each_models_log_probs(sentences, dynamic))

    def learner(self) -> Self | None:
        """For rescoring: the same mixture with a learner for each dynamic model, if it has any."""
        learners = list(map(learner_of, self.models))
        members = [new or old for new, old in zip(learners, self.models, strict=True)]
        return type(self)(members, self.weights.tolist()) if any(learners) else None

    def learn(self, sentence: str) -> None:
        for model in self.models:
            if hasattr(model, "learn"):
                model.learn(sentence)

    def _log_probs_apart(self, sentences: list[str]) -> np.ndarray:
        # In rescoring, the sentence before is a rival hypothesis, which must not be read first.
        def apart(model: Any) -> np.ndarray:
            if sentences and getattr(model, "running_text", False):
                return np.concatenate([model.token_log_probs([each]) for each in sentences])
            return model.token_log_probs(sentences)

        return self._mixed(np.stack([apart(model) for model in self.models]))

    def _mixed(self, log_probs: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.logaddexp.reduce(np.log(self.weights)[:, None] + log_probs, axis=0)

    def _each_models_log_probs(
        self, sentences: str | Iterable[str], dynamic: bool = False
    ) -> np.ndarray:
        """Of shape (models, tokens)."""
        models = self.models
        if dynamic:
            if not any(hasattr(model, "dynamic") for model in models):
                raise ValueError("None of the mixture's models can be evaluated dynamically.")
            models = tuple(each.dynamic() if hasattr(each, "dynamic") else each for each in models)
        sentences = sentence_list(sentences)
        return np.stack([np.asarray(model.token_log_probs(sentences), float) for model in models])
