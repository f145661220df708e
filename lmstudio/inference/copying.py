"""Finding the stretches of a text that stand, token for token, in the training text."""

from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Ints, chunks, find_sorted
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.dataset import Dataset

_UNLIKELY_BITS = 110  # a match with this much information is no accident: about 25 letters
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Copy:
    start: int  # in tokens
    stop: int
    source: str  # the file that has it


def shortest_copy(dataset: Dataset) -> int:
    shares = dataset.counts[dataset.counts > 0] / len(dataset.train)
    bits_per_token = float(-(shares * np.log2(shares)).sum())
    return round(min(max(_UNLIKELY_BITS / max(bits_per_token, 1), 6), 40))


def find_copies(ids: Ints, dataset: Dataset) -> Task[list[Copy]]:
    """One pass over the training text, comparing a hash of every window with those of `ids`."""
    length, train = shortest_copy(dataset), dataset.train
    if len(ids) < length:
        return []
    wanted, window_kinds = np.unique(_hashes(ids, length), return_inverse=True)
    origins = np.full(len(wanted), -1)
    for part in chunks(len(train) - length + 1, 1 << 18):
        places = find_sorted(wanted, _hashes(train[part.start : part.stop + length - 1], length))
        origins[places[places >= 0]] = part.start + np.flatnonzero(places >= 0)
        yield Progress(tr("Looking for copied text"), part.stop / len(train))
    origins = origins[window_kinds]
    found = np.flatnonzero(origins >= 0)
    groups = np.split(found, np.flatnonzero(np.diff(found) > length) + 1) if len(found) else []
    return [
        Copy(int(group[0]), int(group[-1]) + length, dataset.document_of(origins[group[0]]))
        for group in groups
    ]


def copied_share(copies: list[Copy], tokens: int) -> float:
    return sum(copy.stop - copy.start for copy in copies) / max(tokens, 1)


def is_known_item(item: str, dataset: Dataset) -> bool:
    """Whether a line of a list, or a row, is one that was trained on."""
    line = dataset.corpus.tokenizer.encode(item, dataset.vocabulary)
    if dataset.corpus.tokenizer.rows and dataset.eos is not None:
        line = np.append(line, dataset.eos)
    train = dataset.train
    starts = np.append(0, np.flatnonzero(train == dataset.eos) + 1)
    starts = starts[starts + len(line) <= len(train)]
    for offset, token in enumerate(line):
        starts = starts[train[starts + offset] == token]
    return bool(len(line) and len(starts) and line.all())


def _hashes(ids: Ints, length: int) -> Ints:
    count = len(ids) - length + 1
    wide, hashes = ids.astype(np.uint64), np.zeros(count, np.uint64)
    for offset in range(length):
        hashes *= _MULTIPLIER
        hashes += wide[offset : offset + count]
    return hashes
