"""Cho's network on `nn.GRU`. For each number type on standard input, train and print the seconds.

The argument is an archive of the batches and the sizes that kerasmt trains with.
"""

import sys
import time

import numpy as np
import torch
from torch import Tensor, nn


class Cho(nn.Module):
    def __init__(self, sources: int, targets: int, width: int, units: int, dropout: float) -> None:
        super().__init__()
        self.source, self.target = nn.Embedding(sources, width), nn.Embedding(targets, width)
        nn.init.normal_(self.target.weight, std=width**-0.5)
        self.encoder = nn.GRU(width, units, batch_first=True)
        self.decoder = nn.GRU(width + units, units, batch_first=True)
        self.to_context, self.to_state = nn.Linear(units, units), nn.Linear(units, units)
        self.state_to_maxout = nn.Linear(units + width, units, bias=False)
        self.context_to_maxout = nn.Linear(units, units)
        self.low_rank = nn.Linear(units // 2, width, bias=False)
        self.bias, self.dropout = nn.Parameter(torch.zeros(targets)), nn.Dropout(dropout)

    def forward(self, source_ids: Tensor, target_ids: Tensor, mask: Tensor) -> Tensor:
        states, _ = self.encoder(self.dropout(self.source(source_ids)))
        last = states[torch.arange(len(states)), (source_ids > 0).sum(1)]
        context = torch.tanh(self.to_context(last))
        words = self.dropout(self.target(nn.functional.pad(target_ids[:, :-1], (1, 0))))
        inputs = torch.cat([words, context[:, None].expand(-1, words.shape[1], -1)], -1)
        states, _ = self.decoder(inputs, torch.tanh(self.to_state(context))[None])
        pieces = self.state_to_maxout(torch.cat([states, words], -1)[mask])
        pieces = pieces + self.context_to_maxout(context)[mask.nonzero()[:, 0]]
        features = self.low_rank(self.dropout(torch.maximum(*pieces.chunk(2, -1))))
        logits = nn.functional.linear(features, self.target.weight, self.bias)
        return nn.functional.cross_entropy(logits.float(), target_ids[mask], label_smoothing=0.1)


def main(path: str) -> None:
    archive = np.load(path)
    sources, targets, width, units, steps = archive["sizes"].tolist()
    model = Cho(sources, targets, width, units, float(archive["dropout"]))
    optimizer = torch.optim.AdamW(model.parameters(), 0.001, fused=True)
    names = ("source_ids", "target_ids", "mask")
    batches = [[torch.tensor(archive[f"{n}{step}"]) for n in names] for step in range(steps)]
    for line in sys.stdin:
        start = time.perf_counter()
        for source_ids, target_ids, mask in batches:
            with torch.autocast("cpu", torch.bfloat16, enabled="bfloat16" in line):
                loss = model(source_ids.long(), target_ids.long(), mask)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimizer.step()
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
