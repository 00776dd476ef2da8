"""Cho's network and the general presets' Transformer, trained by PyTorch at its best.

The argument is a pickle of a backbone's name, its options and some batches. Each line of standard
input names a number type, perhaps followed by "compiled". The answer is the seconds that training
on those batches took, the target tokens that it saw, and the number of weights.
"""

import math
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def previous(ids: Tensor) -> Tensor:
    return functional.pad(ids[:, :-1], (1, 0))


class Model(nn.Module):
    """It reads the batch's `real` positions alone into a softmax that shares the word vectors."""

    def __init__(self, words: int, width: int, dropout: float) -> None:
        super().__init__()
        self.target, self.dropout = nn.Embedding(words, width), nn.Dropout(dropout)
        self.bias = nn.Parameter(torch.zeros(words))
        nn.init.normal_(self.target.weight, std=0.5 * width**-0.5)

    def loss(self, features: Tensor, targets: Tensor) -> Tensor:
        logits = functional.linear(features, self.target.weight, self.bias)
        return functional.cross_entropy(logits.float(), targets, label_smoothing=0.1)


class Cho(Model):
    def __init__(self, options: dict[str, Any]) -> None:
        width, units = options["embedding_dim"], options["hidden_dim"]
        super().__init__(options["target_vocabulary_size"], width, options["dropout"])
        self.source = nn.Embedding(options["source_vocabulary_size"], width)
        self.encoder = nn.GRU(width, units, batch_first=True)
        self.decoder = nn.GRU(width + units, units, batch_first=True)
        self.to_context, self.to_state = nn.Linear(units, units), nn.Linear(units, units)
        self.state_to_maxout = nn.Linear(units + width, units, bias=False)
        self.context_to_maxout = nn.Linear(units, units)
        self.low_rank = nn.Linear(units // 2, width, bias=False)

    def forward(self, source_ids: Tensor, target_ids: Tensor, real: Tensor) -> Tensor:
        states, _ = self.encoder(self.dropout(self.source(source_ids)))
        last = states[torch.arange(len(states), device=DEVICE), (source_ids > 0).sum(1)]
        context = torch.tanh(self.to_context(last))
        words = self.dropout(self.target(previous(target_ids)))
        inputs = torch.cat([words, context[:, None].expand(-1, words.shape[1], -1)], -1)
        states, _ = self.decoder(inputs, torch.tanh(self.to_state(context))[None])
        pieces = self.state_to_maxout(torch.cat([states, words], -1).flatten(0, 1)[real])
        pieces = pieces + self.context_to_maxout(context)[real // words.shape[1]]
        features = self.low_rank(self.dropout(torch.maximum(*pieces.chunk(2, -1))))
        return self.loss(features, target_ids.flatten()[real])


@torch.compiler.disable  # it would be compiled anew for each length
def decayed_sums(keep: Tensor, added: Tensor) -> Tensor:
    if added.is_cuda:  # few large steps suit a GPU
        for gap in (2**power for power in range((added.shape[1] - 1).bit_length())):
            added = added.addcmul(keep, functional.pad(added[:, :-gap], (0, 0, gap, 0)))
            keep = keep * functional.pad(keep[:, :-gap], (0, 0, gap, 0))
        return added
    cells = [torch.zeros_like(added[:, 0])]
    for kept, new in zip(keep.unbind(1), added.unbind(1), strict=True):
        cells.append(new.addcmul(kept, cells[-1]))
    return torch.stack(cells[1:], 1)


class RecurrentDecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.gates, self.dropout = nn.Linear(width, 2 * width), nn.Dropout(dropout)
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.feed = nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width))

    def forward(self, x: Tensor, source: Tensor, padding: Tensor) -> Tensor:
        forget, candidate = self.gates(self.norms[0](x)).chunk(2, -1)
        forget = forget.sigmoid()
        x = x + self.dropout(decayed_sums(forget, (1 - forget) * candidate).relu())
        context, _ = self.attention(self.norms[1](x), source, source, padding, need_weights=False)
        x = x + self.dropout(context)
        return x + self.dropout(self.feed(self.norms[2](x)))


class Transformer(Model):
    sinusoids: Tensor

    def __init__(self, options: dict[str, Any]) -> None:
        width, dropout = options["hidden_dim"], options["dropout"]
        super().__init__(options["target_vocabulary_size"], width, dropout)
        sizes = width, options["num_heads"], options["intermediate_dim"], dropout
        layer = nn.TransformerEncoderLayer(*sizes, batch_first=True, norm_first=True)
        layer.dropout.p = 0.0  # ours has none between the feed-forward products
        self.encoder = nn.TransformerEncoder(
            layer, options["num_layers"], nn.LayerNorm(width), enable_nested_tensor=False
        )
        depth = options["num_decoder_layers"]
        self.decoder = nn.ModuleList(RecurrentDecoderLayer(*sizes) for _ in range(depth))
        self.norm, self.scale = nn.LayerNorm(width), math.sqrt(width)
        angles = torch.arange(512)[:, None] * 1e-4 ** (torch.arange(0, width, 2) / width)
        self.register_buffer("sinusoids", torch.stack([angles.sin(), angles.cos()], -1).flatten(1))

    def forward(self, source_ids: Tensor, target_ids: Tensor, real: Tensor) -> Tensor:
        padding = functional.pad(source_ids[:, :-1] == 0, (1, 0))  # the first zero is the end
        words = self.dropout(self.target(source_ids) * self.scale)
        source = self.encoder(words + self.sinusoids[: words.shape[1]], None, padding)
        x = self.dropout(self.target(previous(target_ids)) * self.scale)
        for layer in self.decoder:
            x = layer(x, source, padding)
        return self.loss(self.norm(x.flatten(0, 1)[real]), target_ids.flatten()[real])


def main(path: str) -> None:
    name, options, arrays = pickle.loads(Path(path).read_bytes())
    torch.set_float32_matmul_precision("high")  # TensorFloat-32 on a GPU, as in JAX
    model = {"cho": Cho, "transformer": Transformer}[name](options).to(DEVICE)
    compiled = torch.compile(model, dynamic=True)
    optimizer = torch.optim.AdamW(model.parameters(), 0.001, fused=True)
    columns = ((b["source_ids"], b["target_ids"], b["mask"].ravel().nonzero()[0]) for b in arrays)
    batches = [[torch.tensor(each).long().to(DEVICE) for each in batch] for batch in columns]
    weights = sum(weight.numel() for weight in model.parameters())
    for line in sys.stdin:
        start = time.perf_counter()
        for batch in batches:
            with torch.autocast(DEVICE, torch.bfloat16, enabled="bfloat16" in line):
                loss = (compiled if "compiled" in line else model)(*batch)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimizer.step()
        assert loss.isfinite()  # this also waits for a GPU
        seconds = time.perf_counter() - start
        print(seconds, sum(len(real) for *_, real in batches), weights, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
