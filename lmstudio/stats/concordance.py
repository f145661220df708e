"""Hits in their surroundings, as they were written."""

import bisect
import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex

from lmstudio.base.arrays import Ints
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.stats.lexicon import is_word, sort_ranks
from lmstudio.stats.query import Hits
from lmstudio.text.corpus import Corpus

CONTEXT = 70  # characters on each side
ONE_LINE = str.maketrans("\n\t", "  ")

_FIRST_WORD = regex.compile(r"(?:\w|['’-](?=\w))*")
_LAST_WORD = regex.compile(r"(?:\w|(?<=\w)['’-])*", regex.REVERSE)
_SORTED_WORDS = 3
_MOST_MARKS = 6  # punctuation marks in a row that sorting looks past


class Place(NamedTuple):
    """A stretch of one document, from a character of one block to a character of another."""

    first: int
    start: int
    last: int
    stop: int


class Excerpt(NamedTuple):
    document: int
    before: str
    match: str
    after: str
    near: tuple[int, int] | None = None  # a collocate, counted from the start of the match
    chapter: str = ""

    def cited(self, corpus: Corpus) -> str:
        """Its document, or its book and chapter."""
        documents = corpus.library.documents
        book = corpus.library.files[documents.files[self.document]].name
        return f"{book}: {self.chapter}" if self.chapter else documents.name(self.document)


def concordance(hits: Hits, context: int = CONTEXT) -> Task[Iterator[Excerpt]]:
    """An excerpt for each hit. They are made as they are asked for, so millions take no room."""
    tokens = [hits.starts, hits.stops - 1] + ([] if hits.near is None else [hits.near])
    blocks, starts, stops = yield from _locate(hits.corpus, np.array(tokens))

    def excerpts() -> Iterator[Excerpt]:
        for n in range(len(hits)):
            block, start, stop = (each[:, n].tolist() for each in (blocks, starts, stops))
            place = Place(block[0], start[0], block[1], stop[1])
            found = _in_whole_words(excerpt(hits.corpus, place, context + 1), context)
            if block[2:] == block[:1]:
                found = found._replace(near=(start[2] - start[0], stop[2] - start[0]))
            yield found

    return excerpts()


def excerpt(corpus: Corpus, place: Place, context: int) -> Excerpt:
    own = [corpus.blocks[block] for block in range(place.first, place.last + 1)]
    text, start = "".join(block.text for block in own), place.start
    stop = place.stop + sum(len(block.text) for block in own[:-1])
    before, after = text[max(start - context, 0) : start], text[stop : stop + context]
    if len(before) < context and place.first and not corpus.blocks[place.first - 1].closed:
        before = (corpus.blocks[place.first - 1].text + before)[-context:]
    if len(after) < context and not own[-1].closed and place.last + 1 < len(corpus.blocks):
        after = (after + corpus.blocks[place.last + 1].text)[:context]
    offset = corpus.blocks.offset(place.first) + len(text[:start].encode())
    chapter = _chapter_at(corpus, own[0].document, offset)
    return Excerpt(own[0].document, before, text[start:stop], after, chapter=chapter)


def _chapter_at(corpus: Corpus, document: int, offset: int) -> str:
    documents = corpus.library.documents
    file = corpus.library.files[number := int(documents.files[document])]
    if file.chapters:
        return file.chapters[document - int(documents.file_starts[number])].label
    before = bisect.bisect_right(file.outline, offset, key=lambda chapter: chapter.start)
    return file.outline[before - 1].label if before and offset < file.outline[-1].stop else ""


def _in_whole_words(line: Excerpt, context: int) -> Excerpt:
    """The character beyond the context goes, with the word that it is a part of. In a script
    without spaces that is the rest of its clause, unless nothing would be left."""
    before, after = line.before, line.after
    if len(before) > context:
        before = before[max(_FIRST_WORD.match(before).end(), 1) :] or before[1:]
    if len(after) > context:
        after = after[: min(_LAST_WORD.match(after).start(), context)] or after[:context]
    return line._replace(before=before, after=after)


def by_context(hits: Hits, side: int) -> Task[Ints]:
    """The order of hits by the nearest word to the left (-1) or right (1), then by the next.

    Punctuation is passed over. For side 0, it is by the match itself and then to the right.
    """
    corpus, step = hits.corpus, side or 1
    places, words = sort_ranks(corpus), is_word(corpus)
    low, high = corpus.starts[hits.documents], corpus.starts[hits.documents + 1]
    cursor = {-1: hits.starts - 1, 0: hits.starts.copy(), 1: hits.stops.copy()}[side]
    token_at = functools.partial(corpus.ids.take, mode="clip")
    keys = []
    for depth in range(_SORTED_WORDS * (3 if corpus.tokenizer.keeps_spaces else 1)):
        yield Progress(tr("Sorting the lines"))
        waiting = np.arange(len(hits))
        for _ in range(_MOST_MARKS if side or depth else 0):
            waiting = waiting[~words[token_at(cursor[waiting])]]
            cursor[waiting] += step
        keys.append(np.where((low <= cursor) & (cursor < high), places[token_at(cursor)], -1))
        cursor += step
    return np.lexsort(keys[::-1])


def _locate(corpus: Corpus, positions: Ints) -> Task[Ints]:
    """[3, ...] each token's block, and where it starts and stops there. No block is cut twice."""
    flat = positions.ravel()
    found = np.empty((3, len(flat)), np.int32)
    found[0] = corpus.block_starts.searchsorted(flat, "right") - 1
    order = found[0].argsort(kind="stable")
    edges = [*np.flatnonzero(np.diff(found[0][order], prepend=-1)).tolist(), len(flat)]
    for done, until in itertools.pairwise(edges):
        own = order[done:until]
        block = int(found[0, own[0]])
        spans = corpus.spans(block)
        wanted = [spans[n] for n in (flat[own] - corpus.block_starts[block]).tolist()]
        found[1, own], found[2, own] = [s.start for s in wanted], [s.stop for s in wanted]
        yield Progress(tr("Gathering the concordance"), until / len(flat))
    return found.reshape(3, *positions.shape)
