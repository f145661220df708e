"""Values that the user has set. Each edit is a line of CSV, and a later one wins:

emma.txt,author,Austen          a whole file
posts.csv#1-40 52,topic,sport   rows or chapters of one, counted from 1
,genre,                         a new field
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from lmstudio.base.arrays import Ints, ranges
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.text.reading.fields.about import Names, as_line, path_of, rows_in
from lmstudio.text.reading.fields.own import OwnFields
from lmstudio.text.reading.formats.tables.table import caseless

_ROWS = re.compile(r"(.*)#([\d -]+)")

Edit = tuple[str, Ints, str]  # a field, some documents, and their value


def read_edits(edits: str | None, own: OwnFields) -> Iterator[Edit]:
    """Those of a file that is gone, or of chapters in a book that is whole, have no effect."""
    names = Names.of(own.files if edits else ())
    for row in rows_in(edits):
        if len(row) != 3 or not row[1].strip():
            raise StudioError(
                tr("“{line}” does not set a field.", line=as_line(row)[:80]),
                tr("Give a file, a field and a value, as in emma.txt,author,Austen."),
                edit=None,
            )
        target, field, value = map(str.strip, row)
        some = None if names.find(target) else _ROWS.fullmatch(target)
        documents = [np.zeros(0, int)]
        for number in names.find(some[1] if some else target):
            first, count = own.starts[number], own.files[number].documents
            if not some:
                documents.append(first + np.arange(count))
            elif count > 1:
                runs = re.findall(r"(\d{1,12})(?:-(\d{1,12}))?", some[2])
                low, high = np.array([(a, b or a) for a, b in runs], int).reshape(-1, 2).T
                low = (low - 1).clip(0, count)
                documents.append(first + ranges(low, high.clip(low, count)))
        yield field, np.concatenate(documents), value


def with_edits(edits: str | None, own: OwnFields, more: Iterable[Edit]) -> str | None:
    lines = {(target, caseless(f)): (target, f, value) for target, f, value in rows_in(edits)}
    names = Names.of(own.files)
    for field, documents, value in more:
        for target in list(_targets(np.unique(documents), own, names)) or [""]:
            lines.pop((target, caseless(field)), None)
            lines[target, caseless(field)] = target, field, value
    return "\n".join(map(as_line, lines.values())) or None


def without_field(edits: str | None, field: str) -> str | None:
    kept = (row for row in rows_in(edits) if caseless(row[1]) != caseless(field))
    return "\n".join(map(as_line, kept)) or None


def _targets(documents: Ints, own: OwnFields, names: Names) -> Iterator[str]:
    owners = own.starts.searchsorted(documents, "right") - 1
    numbers, firsts = np.unique(owners, return_index=True)
    for number, some in zip(numbers.tolist(), np.split(documents, firsts[1:]), strict=False):
        file, rows = own.files[number], some - own.starts[number] + 1
        name = file.name if len(names.find(file.name)) == 1 else path_of(file)
        if len(rows) < file.documents:
            breaks = np.flatnonzero(np.diff(rows) > 1)
            lows, highs = rows[np.append(0, breaks + 1)], rows[np.append(breaks, -1)]
            runs = zip(lows.tolist(), highs.tolist(), strict=True)
            name += "#" + " ".join(f"{a}-{b}" if a < b else str(a) for a, b in runs)
        yield name
