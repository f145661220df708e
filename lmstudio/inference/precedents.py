"""The places in the training text that are most like a moment of writing, and what came next.

A network is asked for its hidden vector, from which alone it predicts. For any other model the
likest places are those that have the most tokens before them in common with the moment.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints, chunks
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.inference.next_token import Reading
from lmstudio.models.protocol import HasHidden, Mixes
from lmstudio.text.dataset import Dataset

INDEX_BYTES = 64 << 20  # past this, evenly spread stretches stand for the whole text
_STRETCH = 1 << 14  # tokens
_CONTEXT = 100  # tokens that are compared, or read before a place outside the index
_SHOWN = 70  # tokens on either side


class Precedent(NamedTuple):
    likeness: float  # a cosine, or a number of tokens
    before: str
    token: str  # that came next
    after: str
    source: str
    place: int  # in the training part


@dataclass(frozen=True, eq=False)
class Index:
    """Each vector is scaled to fit a byte a number, which changes a cosine by about 0.001."""

    model: TextModel
    dataset: Dataset
    places: Ints  # empty if the model has no hidden vector
    vectors: Ints  # [places, hidden] before the token at each place
    lengths: Floats

    @property
    def share(self) -> float:
        return len(self.places) / len(self.dataset.train)


def build_index(model: TextModel, dataset: Dataset) -> Task[Index]:
    if not (network := _network(model)):
        return Index(model, dataset, np.zeros(0, int), np.zeros((0, 0), np.int8), np.zeros(0))
    start = network.advance(network.start(), model.opening)
    width, parts = len(network.hidden(start)), list(chunks(len(dataset.train), _STRETCH))
    count = min(max(INDEX_BYTES // ((width + 12) * _STRETCH), 1), len(parts))
    parts = [parts[n * len(parts) // count] for n in range(count)]
    places = np.concatenate([np.arange(part.start, part.stop) for part in parts])
    vectors, lengths = np.empty((len(places), width), np.int8), np.empty(len(places), np.float32)
    state, label = start, tr("Reading the training text")
    for n, part in enumerate(parts):

        def report(share: float, n: int = n) -> Progress:
            return Progress(label, (n + share) / count)

        state = state if n and parts[n - 1].stop == part.start else start
        hidden, state = yield from network.read_long(state, dataset.train[part], report)
        for piece in chunks(len(hidden), 2048):
            rows = slice(n * _STRETCH + piece.start, n * _STRETCH + piece.stop)
            vectors[rows], lengths[rows] = _in_bytes(hidden[piece])
            yield report(1)
    return Index(model, dataset, places, vectors, lengths)


def precedents(index: Index, reading: Reading, place: int, most: int = 20) -> Task[list[Precedent]]:
    """Of the moment before the token at `place`."""
    model, train = index.model, index.dataset.train
    context = np.concatenate([model.opening, reading.ids[:place]])
    if not (network := _network(model)):
        places, likeness = yield from longest_matches(index.dataset, context, most)
        return [_precedent(index, *each) for each in zip(places, likeness.tolist(), strict=True)]
    state = reading.state_before(place)
    query, length = _in_bytes(network.hidden(state[0] if network is not model.core else state))
    places, cosines = index.places, np.empty(len(index.places), np.float32)
    for part in chunks(len(places), 1024):  # few enough to stay in the processor's cache
        cosines[part] = index.vectors[part].astype(np.float32) @ query / index.lengths[part]
        if part.start % _STRETCH == 0:
            yield Progress(tr("Looking for like passages"), part.start / len(places))
    if index.share < 1:  # it may be copying from a stretch that was left out
        matches, _ = yield from longest_matches(index.dataset, context, 5)
        for match in matches[~np.isin(matches, places)].tolist():
            read = network.advance(network.start(), train[max(match - _CONTEXT, 0) : match])
            vector, own = _in_bytes(network.hidden(read))
            places, cosines = np.append(places, match), np.append(cosines, vector @ query / own)
    best = np.argpartition(-cosines, min(most, len(places)) - 1)[:most]
    best = best[np.lexsort((best, -cosines[best]))]
    return [_precedent(index, places[n], min(float(cosines[n] / length), 1.0)) for n in best]


def longest_matches(dataset: Dataset, context: Ints, most: int) -> Task[tuple[Ints, Ints]]:
    """The places that follow the longest ends of `context`, and the length of each."""
    train, backwards = dataset.train, context[::-1][:_CONTEXT].tolist()
    places, lengths = np.zeros(0, int), np.zeros(0, int)
    for part in chunks((len(train) - 1) * bool(backwards), 1 << 18):
        own = np.flatnonzero(train[part] == backwards[0]) + part.start + 1
        room = own - _piece(dataset, own)[0]
        own, room = own[room > 0], room[room > 0]
        same, alive = np.ones(len(own), int), np.arange(len(own))
        for back, token in enumerate(backwards[1:], 2):
            alive = alive[room[alive] >= back]
            alive = alive[train[own[alive] - back] == token]
            same[alive] = back
        places, lengths = np.append(places, own), np.append(lengths, same)
        best = np.argsort(-lengths, kind="stable")[:most]
        places, lengths = places[best], lengths[best]
        yield Progress(tr("Looking for like passages"), part.stop / len(train))
    return places, lengths


def _network(model: TextModel) -> HasHidden | None:
    core = model.core.parts()[0] if isinstance(model.core, Mixes) else model.core
    return core if isinstance(core, HasHidden) else None


def _in_bytes(hidden: Floats) -> tuple[Floats, Floats]:
    """Whole numbers up to 127, and the length of each vector of them."""
    hidden = np.where(np.isfinite(hidden), hidden, 0).astype(np.float32, copy=False)
    rounded = np.rint(hidden / np.abs(hidden).max(axis=-1, keepdims=True).clip(1e-30) * 127)
    return rounded, np.sqrt(np.vecdot(rounded, rounded)).clip(1)


def _piece(dataset: Dataset, places: Ints) -> tuple[Ints, Ints]:
    """The ends of the unbroken text around each place. Between two pieces some may be held out,
    so their join was never written, unless an end mark stands there."""
    seams = dataset.seams if dataset.eos is None else dataset.seams[:1]
    after = seams.searchsorted(places, "right")
    return seams[after - 1], np.append(seams, len(dataset.train))[after]


def _precedent(index: Index, place: int, likeness: float) -> Precedent:
    dataset, tokenizer, names = index.dataset, index.model.tokenizer, index.model.vocabulary.decode
    [start], [stop] = _piece(dataset, np.array([place]))
    before = tokenizer.decode(names(dataset.train[max(place - _SHOWN, start) : place]))
    token, *rest = names(dataset.train[place : min(place + _SHOWN, stop)])
    after = tokenizer.decode(rest, before + tokenizer.decode([token], before))
    return Precedent(likeness, before, token, after, dataset.document_of(place), int(place))
