"""Stretches of a corpus that have fields: its documents, or the chapters of whole books."""

import itertools
import weakref
from dataclasses import dataclass, replace

import numpy as np

from lmstudio.base.arrays import Ints
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.corpus import Corpus
from lmstudio.text.numbering import Numbering
from lmstudio.text.reading.documents import Block, Documents
from lmstudio.text.reading.fields.field import Field
from lmstudio.text.reading.fields.own import CHAPTER, OF_CHAPTERS
from lmstudio.text.reading.formats.tables.table import caseless

_BOOKS_TRIED = 10  # to tell whether a corpus has chapters


@dataclass(frozen=True, eq=False)
class Parts:
    documents: Documents  # one for each part
    ranges: Ints  # [parts, 2] of tokens, in order
    owners: Ints  # [parts] the document of the corpus that each lies in


_IN_CHAPTERS: weakref.WeakKeyDictionary[Corpus, Parts] = weakref.WeakKeyDictionary()


def has_chapters(corpus: Corpus) -> bool:
    books = [file for file in corpus.library.files if not file.rows]
    return any(f.chapters or f.outline for f in books[:: len(books) // _BOOKS_TRIED + 1])


def fields_of(corpus: Corpus) -> list[str]:
    """With `chapter`, also where chapters are not its documents."""
    own = corpus.library.documents.telling_fields
    return [CHAPTER] * (CHAPTER not in map(caseless, own) and has_chapters(corpus)) + own


def document_ranges(corpus: Corpus) -> Ints:
    return np.column_stack([corpus.starts[:-1], corpus.starts[1:]])


def parts_with(corpus: Corpus, field: str, setting: str) -> Task[Parts]:
    """Those that have a field. `setting` is what named it."""
    documents, wanted = corpus.library.documents, caseless(field)
    if wanted not in OF_CHAPTERS or wanted in map(caseless, documents.fields):
        return Parts(documents, document_ranges(corpus), np.arange(len(documents)))
    if corpus not in _IN_CHAPTERS:
        _IN_CHAPTERS[corpus] = yield from _in_chapters(corpus)
    if CHAPTER not in _IN_CHAPTERS[corpus].documents.fields:
        cause = tr("No chapters were found in {names}.", names=corpus.name)
        raise StudioError(cause, tr("Choose another field."), **{setting: None})
    return _IN_CHAPTERS[corpus]


def field_of(corpus: Corpus, name: str) -> Task[Field]:
    """One of `fields_of`."""
    return (yield from parts_with(corpus, name, "keywords")).documents.field(name)


def _in_chapters(corpus: Corpus) -> Task[Parts]:
    files, firsts = corpus.library.files, corpus.library.documents.file_starts.tolist()
    numbering, blocks = Numbering(corpus.tokenizer, ()), corpus.blocks.firsts()
    ranges, owners, whole = [], [], document_ranges(corpus)
    for number, file in enumerate(files):
        yield Progress(tr("Finding chapters"), number / len(files))
        first = firsts[number]
        if not file.outline:
            ranges.append(whole[first : firsts[number + 1]])
            owners.append(np.arange(first, firsts[number + 1]))
            continue
        edges = sorted({edge for chapter in file.outline for edge in chapter[:2]})
        positions, offset = dict.fromkeys(edges, int(corpus.starts[first + 1])), 0
        for block, data in zip(range(blocks[first], len(corpus.blocks)), file.blocks, strict=False):
            # Only the tokens of a block that stand before a chapter need counting.
            position, last = corpus.block_starts[block : block + 2].tolist()
            inside = [edge - offset for edge in edges if 0 <= edge - offset < len(data)]
            for start, stop in itertools.pairwise([0, *inside]):
                if stop > start:
                    position += len(numbering.block(Block(first, data[start:stop], False))[0])
                positions[offset + stop] = min(position, last)
                yield Progress(tr("Finding chapters"), number / len(files))
            offset += len(data)
        ranges.append(np.array([(positions[c.start], positions[c.stop]) for c in file.outline]))
        owners.append(np.full(len(file.outline), first))
    divided = [replace(file, chapters=file.outline or file.chapters) for file in files]
    return Parts(Documents(divided), np.concatenate(ranges), np.concatenate(owners))
