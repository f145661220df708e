"""What a reader gives, gathered into normalised blocks."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Ints
from lmstudio.base.language import tr
from lmstudio.base.tasks import finish
from lmstudio.text.cleaning import normalise
from lmstudio.text.reading.blocks import BLOCK, cut_into_blocks
from lmstudio.text.reading.boilerplate import without_boilerplate
from lmstudio.text.reading.fields.field import PackedColumn
from lmstudio.text.reading.file import File, Rows
from lmstudio.text.reading.formats.extracted import Batch, Remark, Roles
from lmstudio.text.reading.sources import Unreadable, printable


class Gathered(NamedTuple):
    characters: int
    blocks: tuple[bytes, ...]
    rows: Rows | None = None


Gathering = Generator[int, None, Gathered]  # yields how many more bytes it holds


def gather_text(pieces: Iterable[str], strip_boilerplate: bool, remarks: list[Remark]) -> Gathering:
    texts = cut_into_blocks(pieces)
    blocks, characters, blank = [], 0, True
    for text in without_boilerplate(texts, remarks) if strip_boilerplate else texts:
        if text:
            blocks.append(text.encode(errors="replace"))
            characters += len(text)
            blank = blank and text.isspace()
        yield len(blocks[-1]) if text else 0
    if blank:
        raise Unreadable(tr("It holds only blank space."), tr("Choose a file with text in it."))
    return Gathered(characters, tuple(blocks))


def gather_rows(batches: Iterable[Batch]) -> Gathering:
    """A row without text is no document."""
    blocks: list[bytes] = []
    sizes, characters, roles = list[Ints](), 0, Roles()
    columns = defaultdict[str, PackedColumn](PackedColumn)
    for batch in batches:
        texts = list(map(str.strip, batch.texts))
        joined = "\n".join(texts)
        if normalise(printable(joined)) != joined:  # JSON can hold half an emoji
            texts = [normalise(printable(text)).strip() for text in texts]
        roles, are_filled = batch.roles, all(texts)
        for name, cells in (batch.columns or {}).items():
            columns[name].extend(cells if are_filled else list(itertools.compress(cells, texts)))
        texts = list(filter(None, texts))
        characters += sum(map(len, texts))
        encoded = list(map(str.encode, texts))
        sizes.append(np.fromiter(map(len, encoded), np.int32, len(texts)) + 1)
        for block in _packed(encoded, sizes[-1]):
            blocks.append(block)
            yield len(block)
        yield 0
    if not blocks:
        raise Unreadable(tr("That column is empty."), tr("Choose another column."), column=None)
    rows = Rows(np.concatenate(sizes), dict(columns), roles)
    return Gathered(characters, tuple(blocks), rows)


def in_memory(name: str, content: str | list[str]) -> File:
    """A file of one text, or of rows."""
    if isinstance(content, str):
        gathered = finish(gather_text([content], strip_boilerplate=False, remarks=[]))
    else:
        gathered = finish(gather_rows([Batch(content, None)]))
    data = b"".join(gathered.blocks)
    return File(name, len(data), hashlib.sha256(data).hexdigest(), "utf-8", *gathered)


def line_by_line(file: File, in_order: bool) -> File:
    """With each line as a row."""
    if file.rows:
        return file
    own = in_memory(file.name, b"".join(file.blocks).decode().split("\n"))
    return replace(file, blocks=own.blocks, rows=own.rows, chapters=(), is_conversation=in_order)


def _packed(texts: list[bytes], sizes: Ints) -> Iterator[bytes]:
    """A block is either whole rows, or a piece of one long row."""
    ends, start = sizes.cumsum(), 0
    while start < len(texts):
        stop = int(ends.searchsorted(ends[start] - sizes[start] + 2 * BLOCK, "right"))
        if stop > start:
            yield b"\n".join(texts[start:stop]) + b"\n"
        else:
            pieces = cut_into_blocks([texts[start].decode() + "\n"])
            yield from map(str.encode, filter(None, pieces))
        start = max(stop, start + 1)
