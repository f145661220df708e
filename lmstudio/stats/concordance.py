"""One token or phrase in its surroundings."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints, chunks, tally
from lmstudio.base.tasks import Progress, Task
from lmstudio.stats.ngrams import whole_starts
from lmstudio.text.corpus import Corpus

Phrase = Ints | list[Ints]  # an id for each place, or the ids that may stand there

LINES = 500
_CONTEXT = 70  # characters on each side
_BINS = 500  # places in a file that the dispersion tells apart
_MOST_MARKS = 10_000
_ONE_LINE = str.maketrans("\n\t", "  ")


class Line(NamedTuple):
    file: str
    before: str
    match: str
    after: str


@dataclass(frozen=True, eq=False)
class Usage:
    total: int
    lines: list[Line]  # the first occurrences, in the original spelling
    per_document: Ints
    marks: tuple[Ints, Floats]  # a document, and how far through it the phrase occurs
    before: list[tuple[str, int]]
    after: list[tuple[str, int]]


def find_phrase(corpus: Corpus, phrase: Phrase) -> Task[Ints]:
    found = [np.zeros(0, np.int32)]
    for part in chunks(len(corpus.ids)):
        starts = whole_starts(corpus, len(phrase), part)
        for offset, allowed in enumerate(phrase):
            starts = starts[np.isin(corpus.ids[starts + offset], allowed)]
        found.append(starts.astype(np.int32))
        yield Progress("Searching", part.stop / len(corpus.ids))
    return np.concatenate(found)


def usage_of(corpus: Corpus, phrase: Phrase, lines: int = LINES) -> Task[Usage]:
    positions = yield from find_phrase(corpus, phrase)
    documents = corpus.starts.searchsorted(positions, "right") - 1
    starts, stops = corpus.starts[documents], corpus.starts[documents + 1]
    bins = np.unique(documents * _BINS + (positions - starts) * _BINS // (stops - starts))
    bins = bins[:: len(bins) // _MOST_MARKS + 1]
    ends = positions + len(phrase)
    before, after = corpus.ids[positions[positions > starts] - 1], corpus.ids[ends[ends < stops]]
    return Usage(
        len(positions),
        (yield from _concordance(corpus, positions[:lines], len(phrase))),
        tally(documents, len(corpus.library.documents)),
        (bins // _BINS, (bins % _BINS + 0.5) / _BINS),
        _commonest(corpus, before),
        _commonest(corpus, after),
    )


def _commonest(corpus: Corpus, ids: Ints) -> list[tuple[str, int]]:
    distinct, counts = np.unique(ids, return_counts=True)
    top = np.argsort(-counts, kind="stable")[:50]
    return list(zip(corpus.types.decode(distinct[top]), counts[top].tolist(), strict=True))


def _concordance(corpus: Corpus, positions: Ints, length: int) -> Task[list[Line]]:
    spans = functools.lru_cache(2)(corpus.spans)

    @functools.lru_cache(4)
    def text_of(block: int, document: int) -> str:
        inside = 0 <= block < len(corpus.blocks) and corpus.blocks[block].document == document
        return corpus.blocks[block].text if inside else ""

    lines = []
    for position in positions.tolist():
        end = position + length - 1
        first, last = corpus.block_at(position), corpus.block_at(end)
        document = corpus.blocks[first].document
        earlier = text_of(first - 1, document)[-_CONTEXT:]
        own = [text_of(block, document) for block in range(first, last + 1)]
        text = "".join([earlier, *own, text_of(last + 1, document)[:_CONTEXT]])
        start = len(earlier) + spans(first)[position - corpus.block_starts[first]].start
        stop = (
            len(earlier)
            + sum(map(len, own[:-1]))
            + spans(last)[end - corpus.block_starts[last]].stop
        )
        before, after = text[max(start - _CONTEXT, 0) : start], text[stop : stop + _CONTEXT]
        name = corpus.library.documents[document].name
        lines.append(
            Line(name, before.translate(_ONE_LINE), text[start:stop], after.translate(_ONE_LINE))
        )
        yield Progress("Gathering the concordance", len(lines) / len(positions))
    return lines
