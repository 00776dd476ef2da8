"""Each model's equations in NumPy, for one sentence at a time, from the backbone's weights."""

import math

import numpy as np


def array(variable):
    return np.array(variable.numpy(), np.float64)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def log_softmax(x):
    return x - np.logaddexp.reduce(x, axis=-1, keepdims=True)


def affine(dense, x):
    return x @ array(dense.kernel) + (array(dense.bias) if dense.use_bias else 0)


def embed(embedding, ids):
    return array(embedding.table)[list(ids)] * math.sqrt(embedding.embedding_dim)


def cell(recurrence, x, state):
    """One step. The state is (h, c), where only the LSTM uses c."""
    w, u, b = map(array, recurrence.stock.cell.weights)
    h, c = state
    if recurrence.cell_name == "rnn":
        return {"tanh": np.tanh, "sigmoid": sigmoid}[recurrence.activation](x @ w + h @ u + b), c
    if recurrence.cell_name == "lstm":
        i, f, g, o = np.split(x @ w + h @ u + b, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c
    after = recurrence.cell_name == "gru_reset_after"
    xz, xr, xh = np.split(x @ w + (b[0] if after else b), 3)
    hz, hr, hh = np.split(h @ u + (b[1] if after else 0), 3)
    z, r = sigmoid(xz + hz), sigmoid(xr + hr)
    new = np.tanh(xh + (r * hh if after else (r * h) @ np.split(u, 3, axis=1)[2]))
    return z * h + (1 - z) * new, c


def first_states(stack, hidden=None):
    zero = np.zeros(stack.recurrences[0].units)
    depth = len(stack.recurrences)
    return [(h, zero) for h in ([zero] * depth if hidden is None else np.split(hidden, depth))]


def climb(stack, x, states, context=()):
    """Advance every layer of `states` in place, and return the stack's output."""
    for depth, recurrence in enumerate(stack.recurrences):
        below = [x] if depth == 0 else [states[depth - 1][0]] + [x] * stack.skip_connections
        states[depth] = cell(recurrence, np.concatenate([*below, context]), states[depth])
    return np.concatenate([h for h, _ in states]) if stack.skip_connections else states[-1][0]


def read(stack, words):
    states = first_states(stack)
    return np.array([climb(stack, word, states) for word in words])


def recurrent_encoder(encoder, words):
    forward = read(encoder.rightward, words)
    if encoder.leftward is None:
        return forward, forward[-1]
    backward = read(encoder.leftward, words[::-1])
    return np.hstack([forward, backward[::-1]]), np.hstack([forward[-1], backward[-1]])


def grconv(encoder, words):
    nodes = affine(encoder.leaves, words)
    while len(nodes) > 1:
        left, right = nodes[:-1], nodes[1:]
        both = np.hstack([left, right])
        w = np.exp(log_softmax(affine(encoder.gates, both)))
        nodes = (
            w[:, :1] * np.tanh(affine(encoder.merge, both)) + w[:, 1:2] * left + w[:, 2:] * right
        )
    return nodes[0]


def output(layer, features):
    if layer.projection is not None:
        features = affine(layer.projection, features)
    kernel = array(layer.tied_to.table if layer.tied_to else layer.kernel)
    logits = np.array(features) @ kernel.T + array(layer.bias)
    if not layer.predict_end:
        logits[:, 0] = -np.inf
    if not hasattr(layer, "boundaries"):
        return log_softmax(logits)
    classes = log_softmax(features @ array(layer.class_kernel).T + array(layer.class_bias))
    members = np.split(logits, layer.boundaries, axis=1)
    return np.hstack([log_softmax(part) + classes[:, [i]] for i, part in enumerate(members)])


def total(backbone, features, ids):
    return output(backbone.output_layer, np.array(features))[range(len(ids)), ids].sum()


def cho(model, source, target):
    source = source[::-1] if model.options["reverse_source"] else source
    words = embed(model.source_embedding, [*source, 0])
    if model.options["encoder"] == "grconv":
        summary = grconv(model.encoder, words)
    else:
        states, last = recurrent_encoder(model.encoder, words)
        summary = {"last": last, "sum": states.sum(0), "mean": states.mean(0)}[model.context]
    c = np.tanh(affine(model.summary_to_context, summary))
    states = first_states(model.decoder, np.tanh(affine(model.context_to_state, c)))
    features = []
    for y in embed(model.target_embedding, [0, *target]):
        s = climb(model.decoder, y, states, c)
        pieces = affine(model.state_to_maxout, np.hstack([s, y])) + affine(
            model.context_to_maxout, c
        )
        features.append(affine(model.low_rank, pieces.reshape(2, -1).max(axis=0)))
    return total(model, features, [*target, 0])


def attention(model, source, target):
    words = embed(model.source_embedding, [*source, 0])
    is_recurrent = model.options["encoder"] == "recurrent"
    h, last = (recurrent_encoder if is_recurrent else self_attention_encoder)(model.encoder, words)
    values, keys = affine(model.states_to_values, h) + words, affine(model.attention.keys, h)
    start = np.tanh(affine(model.summary_to_state, last))
    states, s = first_states(model.decoder, start), start[-model.decoder.output_dim :]
    features = []
    for y in embed(model.target_embedding, [0, *target]):
        if model.options["score"] == "additive":
            mixed = np.tanh(affine(model.attention.queries, s) + keys)
            c = np.exp(log_softmax(mixed @ array(model.attention.energy)[:, 0])) @ values
            s = climb(model.decoder, y, states, c)
        else:
            s = climb(model.decoder, y, states)
            c = np.exp(log_softmax(keys @ s / math.sqrt(len(s)))) @ values
        x = np.tanh(affine(model.state_to_output, s) + c)
        features.append(x / np.sqrt(np.mean(x**2) + model.norm.epsilon) * array(model.norm.scale))
    return total(model, features, [*target, 0])


def layer_norm(layer, x):
    centred = x - x.mean(axis=1, keepdims=True)
    spread = np.sqrt((centred**2).mean(axis=1, keepdims=True) + 1e-5)
    return centred / spread * array(layer.gamma) + array(layer.beta)


def multi_head(projections, heads, x, seen, causal=False):
    """`projections` are the query's, the key's, the value's and the output's."""
    *inward, outward = projections
    q, k, v = (
        np.split(y @ array(p.kernel).reshape(y.shape[1], -1) + array(p.bias).ravel(), heads, axis=1)
        for p, y in zip(inward, (x, seen, seen), strict=True)
    )
    future = np.triu(np.full((len(x), len(seen)), -np.inf), 1) if causal else 0
    joined = np.hstack(
        [
            np.exp(log_softmax(q[h] @ k[h].T / math.sqrt(q[h].shape[1]) + future)) @ v[h]
            for h in range(heads)
        ]
    )
    return joined @ array(outward.kernel).reshape(joined.shape[1], -1) + array(outward.bias)


def placed(x):
    t, i = np.indices(x.shape)
    return x + np.sin(t / 10000 ** (i // 2 * 2 / x.shape[1]) + i % 2 * math.pi / 2)


def self_attention_encoder(encoder, words):
    h = placed(words)
    for layer in encoder.blocks:
        stock, normed = layer._self_attention_layer, layer_norm(layer._self_attention_layer_norm, h)
        stock = stock.query_dense, stock.key_dense, stock.value_dense, stock.output_dense
        h = h + multi_head(stock, layer.num_heads, normed, normed)
        inner = affine(
            layer._feedforward_intermediate_dense, layer_norm(layer._feedforward_layer_norm, h)
        )
        h = h + affine(layer._feedforward_output_dense, np.maximum(inner, 0))
    h = layer_norm(encoder.norm, h)
    return h, h.mean(axis=0)


def ssru(unit, inputs):
    cells = [0]
    for x in inputs:
        f = 1 / (1 + np.exp(-affine(unit.forget, x)))
        cells.append(f * cells[-1] + (1 - f) * affine(unit.candidate, x))
    return np.maximum(cells[1:], 0)


def transformer(model, source, target):
    heads = model.options["num_heads"]

    def words(embedding, ids):
        return affine(model.widen, embed(embedding, ids)) if model.widen else embed(embedding, ids)

    def parts(attention):
        return attention.query, attention.key, attention.value, attention.join

    h, _ = self_attention_encoder(model.encoder, words(model.source_embedding, [*source, 0]))
    is_recurrent = model.options["decoder"] == "recurrent"
    x = words(model.target_embedding, [0, *target])
    x = x if is_recurrent else placed(x)
    for layer in model.decoder_layers:
        normed = layer_norm(layer.norms[0], x)
        if is_recurrent:
            x = x + ssru(layer.recurrence, normed)
        else:
            x = x + multi_head(parts(layer.self_attention), heads, normed, normed, causal=True)
        x = x + multi_head(parts(layer.cross_attention), heads, layer_norm(layer.norms[1], x), h)
        inner = affine(layer.expand, layer_norm(layer.norms[2], x))
        x = x + affine(layer.contract, np.maximum(inner, 0))
    return total(model, layer_norm(model.decoder_norm, x), [*target, 0])


def convolve(columns, kernel):
    k = array(kernel)
    spans = range(len(columns) - len(k) + 1)
    return np.tanh([(k * columns[a : a + len(k)]).sum(axis=0) for a in spans])


def csm(layer, columns):
    for kernel in layer.kernels:
        if kernel.shape[0] > len(columns):
            break
        columns = convolve(columns, kernel)
    if len(columns) > layer.max_width:
        return columns.mean(axis=0)
    return (
        columns[0]
        if len(columns) == 1
        else convolve(columns, layer.top_kernels[len(columns) - 2])[0]
    )


def cgm(layer, columns):
    columns = np.pad(columns, [(0, max(4 - len(columns), 0)), (0, 0)])
    return convolve(convolve(columns, layer.kernels[0]), layer.kernels[1])


def icgm(layer, grams, m):
    count = max(m - 3, 1)
    places = np.linspace(0, len(grams) - 1, count) if count > 1 else [(len(grams) - 1) / 2]
    columns = np.transpose([np.interp(places, range(len(grams)), row) for row in grams.T])
    for kernel in map(array, layer.kernels):
        spread = np.zeros((len(columns) + len(kernel) - 1, columns.shape[1]))
        for a, column in enumerate(columns):
            spread[a : a + len(kernel)] += kernel * column
        columns = np.tanh(spread)
    return columns[:m]


def unroll(recurrence, inputs):
    state = np.zeros(recurrence.units), np.zeros(recurrence.units)
    return [(state := cell(recurrence, x, state))[0] for x in inputs]


def rctm1(model, source, target):
    sentence = csm(model.sentence_model, embed(model.source_embedding, source))
    inputs = [np.hstack([y, sentence]) for y in embed(model.target_embedding, [0, *target])]
    return total(model, unroll(model.recurrence, inputs), [*target, 0])


def rctm2(model, source, target):
    k, m, lengths = len(source), len(target), model.length_model
    mean = np.exp(array(lengths.log_slope)) * k + np.exp(array(lengths.log_offset))
    if lengths.family == "poisson":
        length_term = math.log(mean**m * math.exp(-mean) / math.factorial(m))
    else:
        scale = np.exp(array(lengths.log_spread)) * math.sqrt(mean)
        below = sigmoid((m - 0.5 - mean) / scale) if m else 0
        length_term = math.log(sigmoid((m + 0.5 - mean) / scale) - below)
    if m == 0:
        return length_term
    g = np.tanh(affine(model.translation, cgm(model.cgm, embed(model.source_embedding, source))))
    inputs = np.hstack([embed(model.target_embedding, [0, *target[:-1]]), icgm(model.icgm, g, m)])
    return length_term + total(model, unroll(model.recurrence, inputs), target)


def rnn(model, source, target):
    return total(model, read(model.stack, embed(model.embedding, [0, *target])), [*target, 0])


def feedforward(model, source, target):
    words = embed(model.embedding, [0] * model.window + list(target))
    x = np.array([words[i : i + model.window].ravel() for i in range(len(target) + 1)])
    hidden = np.tanh(affine(model.hidden, x))
    return total(
        model, np.hstack([hidden, x]) if model.direct_connections else hidden, [*target, 0]
    )
