"""Solutions to lab.ipynb, for teachers. Each part takes the place of one exercise's cell."""

import keras
import numpy as np
from keras import ops
from scipy.special import expit as sigmoid


# %% 1
def perplexity(traces):
    return np.exp(-np.concatenate([trace.log_probs for trace in traces]).mean())


# %% 2
def gated_unit(h, x, W, U, b):
    z = sigmoid(x @ W["z"] + h @ U["z"] + b["z"])
    r = sigmoid(x @ W["r"] + h @ U["r"] + b["r"])
    return z * h + (1 - z) * np.tanh(x @ W["h"] + (r * h) @ U["h"] + b["h"])


# %% 3
class NoReset(keras.layers.GRUCell):
    def call(self, x, states, training=False):
        (h,) = states
        W, U, b = (
            dict(zip("zrh", ops.split(weight, 3, axis=-1), strict=True))
            for weight in (self.kernel, self.recurrent_kernel, self.bias)
        )
        z = ops.sigmoid(x @ W["z"] + h @ U["z"] + b["z"])
        new = z * h + (1 - z) * ops.tanh(x @ W["h"] + h @ U["h"] + b["h"])
        return new, [new]


# %% 4
def greedy(model, source, max_length=30):
    tokens = []
    while len(tokens) < max_length and tokens[-1:] != ["</s>"]:
        tokens.append(model.next_tokens(source, tokens, n=1)[0].token)
    return tokens


# %% 5
def beam_search(model, source, width, max_length=30):
    beam = [(0.0, [])]
    for _ in range(max_length):
        longer = []
        for log_prob, tokens in beam:
            if tokens[-1:] == ["</s>"]:
                longer.append((log_prob, tokens))
                continue
            for token, probability in model.next_tokens(source, tokens, n=width):
                longer.append((log_prob + np.log(probability), [*tokens, token]))
        beam = sorted(longer, reverse=True)[:width]
        if beam[0][1][-1] == "</s>":  # the others can only fall further
            break
    return beam[0][1]


# %% 6
def first_lost(trace, floor):
    below = np.flatnonzero(np.exp(trace.log_probs) < floor)
    return int(below[0]) if below.size else None


# %% 7
def with_reversed_sources(pairs):
    return [(" ".join(source.split()[::-1]), target) for source, target in pairs]


# %% 8
def p_value(old, new, resamples=5000):
    picks = np.random.default_rng(0).integers(len(old), size=(resamples, len(old)))
    return np.mean(new[picks].mean(axis=1) <= old[picks].mean(axis=1))
