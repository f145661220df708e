"""Beam search for the likeliest continuation."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import Sampler, SampleSettings, read_request
from lmstudio.models.protocol import State

WIDEST = 1000


class Continuation(NamedTuple):
    text: str
    log_prob: float


class _Path(NamedTuple):
    log_prob: float
    state: State
    token: int = -1
    before: "_Path | None" = None

    def ids(self) -> list[int]:
        ids, path = [], self
        while path.before:
            ids.append(path.token)
            path = path.before
        return ids[::-1]


def beam_search(model: TextModel, prefix: str, length: int, width: int) -> Task[list[Continuation]]:
    """The `width` best paths found, best first. A path of a list model ends with its line."""
    if not 1 <= width <= WIDEST:
        remedy = tr("Give a number from 1 to {widest:,}.", widest=WIDEST)
        raise StudioError(tr("A beam cannot have {width} paths.", width=width), remedy, beam=None)
    mask, core = Sampler(model, SampleSettings()).mask, model.core
    state, is_reply = yield from read_request(model, prefix)
    beam, marks = [_Path(0.0, state)], model.tokenizer.marks if is_reply else ()
    ends = {model.architecture.eos, *map(model.vocabulary.index.get, marks)}
    for step in range(length):
        ended = [path for path in beam if path.token in ends]
        growing = [path for path in beam if path.token not in ends]
        grown, scores = [], (path.log_prob + core.predict(path.state) + mask for path in growing)
        for score, row, token in _best(scores, width):
            path = growing[row]
            state = core.advance(path.state, np.array([token]))
            grown.append(_Path(score, state, token, path._replace(state=None)))
        if not grown:
            break
        beam = sorted(ended + grown, key=lambda path: -path.log_prob)[:width]
        yield Progress(tr("Searching for the likeliest text"), step / length)
    decode, tokens = model.tokenizer.decode, model.vocabulary.decode
    found = [Continuation(decode(tokens(path.ids()), prefix), path.log_prob) for path in beam]
    return [each._replace(text="\n" + each.text.strip()) for each in found] if is_reply else found


def _best(rows: Iterable[Floats], most: int) -> list[tuple[float, int, int]]:
    """The highest scores with their row and column; of equals, the first."""
    kept: list[tuple[float, int, int]] = []  # a heap, with the worst on top
    for row, scores in enumerate(rows):
        rivals = np.flatnonzero(scores > (kept[0][0] if len(kept) == most else -np.inf))
        for column in rivals[np.argsort(-scores[rivals], kind="stable")[:most]].tolist():
            add = heapq.heappush if len(kept) < most else heapq.heappushpop
            add(kept, (float(scores[column]), -row, -column))
    return [(score, -row, -column) for score, row, column in sorted(kept, reverse=True)]
