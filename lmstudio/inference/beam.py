"""Beam search for the likeliest continuation, and the tree of what it tried."""

import heapq
from collections.abc import Callable, Iterable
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
_NEAR_MISSES = 2  # of the pruned paths, so many are noted at each step


class Continuation(NamedTuple):
    text: str
    log_prob: float


class Branch(NamedTuple):
    """A path as the tree has it. Its parent has the same tokens but for the last."""

    tokens: tuple[str, ...]
    text: str
    log_prob: float


class Level(NamedTuple):
    """One step of a search, best first. A path that has ended may be shorter than the others."""

    kept: list[Branch]
    pruned: list[Branch]  # only the best few
    greedy: Branch  # what a beam of one has; a wider one may have lost it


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


def beam_search(
    model: TextModel,
    prefix: str,
    length: int,
    width: int,
    watch: Callable[[list[Branch]], object] | None = None,
) -> Task[list[Continuation]]:
    """The `width` best paths found, best first. A path of a list model ends with its line.
    After each step, `watch` is given the paths that were kept and then the near misses."""
    if not 1 <= width <= WIDEST:
        remedy = tr("Give a number from 1 to {widest:,}.", widest=WIDEST)
        raise StudioError(tr("A beam cannot have {width} paths.", width=width), remedy, beam=None)
    mask, core = Sampler(model, SampleSettings()).mask, model.core
    state, is_reply = yield from read_request(model, prefix)
    beam, marks = [_Path(0.0, state)], model.tokenizer.marks if is_reply else ()
    ends = {model.architecture.eos, *map(model.vocabulary.index.get, marks)}

    def spelt(path: _Path) -> Branch:
        tokens = model.vocabulary.decode(path.ids())
        text = model.tokenizer.decode(tokens, prefix)
        return Branch(tuple(tokens), "\n" + text.strip() if is_reply else text, path.log_prob)

    for step in range(length):
        ended = [path for path in beam if path.token in ends]
        growing = [path for path in beam if path.token not in ends]
        grown: list[_Path] = []
        scores = (path.log_prob + core.predict(path.state) + mask for path in growing)
        for score, row, token in _best(scores, width + _NEAR_MISSES):
            path = growing[row]
            state = core.advance(path.state, np.array([token])) if len(grown) < width else None
            grown.append(_Path(score, state, token, path._replace(state=None)))
        if not grown:
            break
        ranked = sorted(ended + grown, key=lambda path: -path.log_prob)
        beam = ranked[:width]
        if watch:
            watch([spelt(path) for path in ranked[: width + _NEAR_MISSES]])
        yield Progress(tr("Searching for the likeliest text"), step / length)
    return [Continuation(each.text, each.log_prob) for each in map(spelt, beam)]


def beam_tree(model: TextModel, prefix: str, length: int, width: int) -> Task[list[Level]]:
    """Each step of a search, beside that of a greedy one."""
    wide: list[list[Branch]] = []
    narrow: list[list[Branch]] = []
    yield from beam_search(model, prefix, length, width, wide.append)
    yield from beam_search(model, prefix, length, 1, narrow.append)
    greedy = [ranked[0] for ranked in narrow]
    return [
        Level(ranked[:width], ranked[width:], greedy[: step + 1][-1])
        for step, ranked in enumerate(wide)
    ]


def _best(rows: Iterable[Floats], most: int) -> list[tuple[float, int, int]]:
    """The highest scores with their row and column; of equals, the first."""
    kept: list[tuple[float, int, int]] = []  # a heap, with the worst on top
    for row, scores in enumerate(rows):
        rivals = np.flatnonzero(scores > (kept[0][0] if len(kept) == most else -np.inf))
        for column in rivals[np.argsort(-scores[rivals], kind="stable")[:most]].tolist():
            add = heapq.heappush if len(kept) < most else heapq.heappushpop
            add(kept, (float(scores[column]), -row, -column))
    return [(score, -row, -column) for score, row, column in sorted(kept, reverse=True)]
