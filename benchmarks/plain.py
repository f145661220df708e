"""The baselines: language models in plain PyTorch, as its tutorials write them.

Nothing here comes from lmstudio. The baselines get the same token ids as the product, and torch's
own layers, optimizers and default threads.
"""

import copy
import math
import time
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F


@dataclass(frozen=True)
class Recipe:
    """The defaults are the classic recipe, from PyTorch's word-language-model example."""

    model: str = "lstm"
    embedding: int = 200
    hidden: int = 200
    layers: int = 2
    dropout: float = 0.2
    batch: int = 20
    bptt: int = 35
    clip: float = 0.25


class Model(nn.Module):
    def __init__(self, vocabulary, recipe):
        super().__init__()
        layer = {"lstm": nn.LSTM, "gru": nn.GRU}[recipe.model]
        between = recipe.dropout if recipe.layers > 1 else 0
        self.embedding = nn.Embedding(vocabulary, recipe.embedding)
        self.rnn = layer(recipe.embedding, recipe.hidden, recipe.layers, dropout=between)
        self.drop = nn.Dropout(recipe.dropout)
        self.decoder = nn.Linear(recipe.hidden, vocabulary)
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        nn.init.uniform_(self.decoder.weight, -0.1, 0.1)
        nn.init.zeros_(self.decoder.bias)

    def forward(self, ids, state):
        x, state = self.rnn(self.drop(self.embedding(ids)), state)
        return self.decoder(self.drop(x)), state


def batches(ids, batch, bptt, device):
    ids = torch.tensor(ids.astype(np.int64), device=device)
    columns = ids[: len(ids) // batch * batch].view(batch, -1).T.contiguous()
    for start in range(0, len(columns) - 1, bptt):
        labels = columns[start + 1 : start + 1 + bptt]
        yield columns[start : start + len(labels)], labels.flatten()


def steps(model, optimizer, ids, recipe, device):
    """One epoch. Gives the number of tokens after each step."""
    model.train()
    state = None
    for inputs, labels in batches(ids, recipe.batch, recipe.bptt, device):
        optimizer.zero_grad()
        logits, state = model(inputs, state)
        F.cross_entropy(logits.flatten(0, 1), labels).backward()
        nn.utils.clip_grad_norm_(model.parameters(), recipe.clip)
        optimizer.step()
        state = tuple(s.detach() for s in state) if isinstance(state, tuple) else state.detach()
        yield len(labels)


@torch.no_grad()
def evaluate(model, ids, batch, bptt, device):
    model.eval()
    state, nats, count = None, 0.0, 0
    for inputs, labels in batches(ids, batch, bptt, device):
        logits, state = model(inputs, state)
        nats += F.cross_entropy(logits.flatten(0, 1), labels, reduction="sum").item()
        count += len(labels)
    return nats / count


def speed_of(model, tokens, seconds):
    weights = sum(p.numel() for p in (*model.rnn.parameters(), model.decoder.weight))
    return {"tokens_per_second": tokens / seconds, "weights": weights, "precision": "float32"}


def timed_epoch(model, optimizer, train, valid, device):
    began, recipe = time.perf_counter(), Recipe()
    tokens = sum(steps(model, optimizer, train, recipe, device))
    loss = evaluate(model, valid, 10, recipe.bptt, device)
    return tokens, loss, time.perf_counter() - began


def classic(train, valid, test, vocabulary, epochs, device):
    """The time covers training and each epoch's validation, but not the final scoring."""
    torch.manual_seed(0)
    model = Model(vocabulary, Recipe()).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=20)
    best, best_loss, tokens, seconds = model, math.inf, 0, 0.0
    for _ in range(epochs):
        count, loss, took = timed_epoch(model, optimizer, train, valid, device)
        tokens, seconds = tokens + count, seconds + took
        if loss < best_loss:
            best, best_loss = copy.deepcopy(model), loss
        else:
            optimizer.param_groups[0]["lr"] /= 4
    best.rnn.flatten_parameters()
    loss = evaluate(best, test, 1, 512, device)  # one stream, as the product scores
    return {"loss": loss, "seconds": seconds, **speed_of(model, tokens, seconds)}


def training_speed(train, vocabulary, recipe, seconds, device):
    """Tokens per second with Adam, after the first five steps."""
    torch.manual_seed(0)
    recipe = Recipe(**recipe)
    model = Model(vocabulary, recipe).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.002)
    done, tokens, began = 0, 0, time.perf_counter()
    while True:
        for count in steps(model, optimizer, train, recipe, device):
            done, tokens = done + 1, tokens + count
            if done == 5:
                model.decoder.bias[0].item()  # waits for a GPU to catch up
                tokens, began = 0, time.perf_counter()
            elif done > 5 and time.perf_counter() - began > seconds:
                model.decoder.bias[0].item()
                return speed_of(model, tokens, time.perf_counter() - began)


@torch.no_grad()
def writing_speed(vocabulary, recipe, length):
    """Tokens per second, drawn one at a time."""
    model = Model(vocabulary, Recipe(**recipe)).eval()
    token, state, written = torch.zeros(1, 1, dtype=torch.long), None, []
    model(token, state)
    began = time.perf_counter()
    for _ in range(length):
        logits, state = model(token, state)
        token = torch.multinomial(F.softmax(logits[0] / 0.8, dim=-1), 1)
        written.append(token.item())
    return {"tokens_per_second": length / (time.perf_counter() - began)}
