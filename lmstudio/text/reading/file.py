"""A file as it was read. A book is one document, and a table has one to a row.

There may be millions of rows, so many are stored in one block of bytes, and arrays say where each
ends. A row becomes a Python object only when it is asked for.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from lmstudio.base.arrays import Bools, Ints
from lmstudio.text.reading.chapters.finding import Chapter, find_chapters
from lmstudio.text.reading.fields.field import PackedColumn
from lmstudio.text.reading.formats.extracted import Example, Preview, Remark, Roles
from lmstudio.text.reading.formats.outline import Mark


@dataclass(frozen=True, eq=False)
class Rows:
    """How a file's text divides into rows or messages. Each is stored with a line end after it."""

    sizes: Ints  # [rows] in bytes, with that line end
    columns: dict[str, PackedColumn] = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)


@dataclass(frozen=True)
class File:
    name: str
    size: int
    sha256: str
    encoding: str
    characters: int
    blocks: tuple[bytes, ...] = field(repr=False)  # UTF-8, as one emoji quadruples a str
    rows: Rows | None = field(default=None, repr=False)
    preview: Preview | None = field(default=None, repr=False)
    remarks: tuple[Remark, ...] = field(default=(), compare=False)
    is_conversation: bool = False  # its rows are messages that answer each other, oldest first
    folder: str = ""  # the name of the one that holds it
    marks: tuple[Mark, ...] = field(default=(), repr=False, compare=False)
    chapters: tuple[Chapter, ...] = field(default=(), repr=False)  # if they are its documents
    examples: tuple[Example, ...] = field(default=(), repr=False)  # its rows, if read as pairs

    @property
    def documents(self) -> int:
        return len(self.rows.sizes) if self.rows else len(self.chapters) or 1

    @property
    def sizes(self) -> Ints:
        """[documents] in bytes."""
        if self.rows:
            return self.rows.sizes
        return np.array([c.stop - c.start for c in self.chapters] or [sum(map(len, self.blocks))])

    @functools.cached_property
    def outline(self) -> tuple[Chapter, ...]:
        """The chapters of a book that is one document. They are looked for when first needed."""
        return () if self.rows or self.chapters else find_chapters(self.blocks, self.marks)

    def in_chapters(self) -> "File":
        """With its chapters as its documents. Each begins a block."""
        if not self.outline:
            return self
        blocks, starts = [], [0, *itertools.accumulate(map(len, self.blocks))]
        for chapter in self.outline:
            for n in range(int(np.searchsorted(starts, chapter.start, "right")) - 1, len(starts)):
                if starts[n] >= chapter.stop:
                    break
                left, right = max(chapter.start - starts[n], 0), chapter.stop - starts[n]
                blocks.append(self.blocks[n][left:right])
        return replace(self._with_blocks(blocks), chapters=self.outline)

    def keeping(self, kept: Bools) -> "File":
        """With only some of its documents. Their fields stay with the whole file."""
        if kept.all():
            return self
        file = self._with_blocks(list(filter(None, self._kept_blocks(kept))))
        if self.rows:
            examples = tuple(itertools.compress(self.examples, kept))
            return replace(file, rows=Rows(self.rows.sizes[kept]), examples=examples)
        return replace(file, chapters=tuple(itertools.compress(self.chapters, kept)))

    def _kept_blocks(self, kept: Bools) -> Iterator[bytes]:
        sizes = self.sizes
        stops = np.cumsum([len(data) for data in self.blocks])
        edges = np.append(0, sizes.cumsum()).searchsorted(np.append(0, stops), "right") - 1
        for data, first, after in zip(self.blocks, edges, edges[1:], strict=False):
            own = kept[first : max(after, first + 1)]
            if own.all() or not own.any():
                yield data * bool(own[0])
            else:
                yield np.frombuffer(data, np.uint8)[own.repeat(sizes[first:after])].tobytes()

    def _with_blocks(self, blocks: list[bytes]) -> "File":
        characters = sum(len(data if data.isascii() else data.decode()) for data in blocks)
        return replace(self, blocks=tuple(blocks), characters=characters)
