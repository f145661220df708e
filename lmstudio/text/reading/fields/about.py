"""A table about the files, a row to each. Options hold its content, so stored work needs no path.

That content is CSV. Its first row is the table's name and hash, by which it is known if it lies
among the texts.
"""

import csv
import hashlib
import io
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, sentences, tr
from lmstudio.base.spreadsheet import from_text
from lmstudio.text.reading.fields.own import without_ending
from lmstudio.text.reading.file import File
from lmstudio.text.reading.formats.extracted import Remark
from lmstudio.text.reading.formats.plain import ENCODINGS, read_text
from lmstudio.text.reading.formats.tables.header import unique_names
from lmstudio.text.reading.formats.tables.table import caseless, listed
from lmstudio.text.reading.formats.tables.workbook import grids
from lmstudio.text.reading.sources import (
    Entry,
    Source,
    Unreadable,
    list_entries,
    printable,
    read_failure,
)

Grid = list[list[str]]

ENDINGS = (".csv", ".tsv", ".tab", ".psv", ".xlsx", ".xlsm", ".xls", ".ods")
_LARGEST = 20_000_000  # bytes
_STRAYS = mark("Rows of {name} that match no file ({count:,}): {names}.")
_LACKING = mark("Files that have no row in {name} ({count:,}): {names}.")
_FILE_COLUMN = re.compile(r"file|path|datei|fichier|archivo|файл|文件|ファイル")


def as_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(" ".join(cell.split()) for cell in cells)
    return line.getvalue()


def rows_in(content: str | None) -> Grid:
    csv.field_size_limit(2**31 - 1)
    return [next(csv.reader([line])) for line in (content or "").split("\n") if line.strip()]


class Names:
    """Finds files as people name them: in any case, with or without the ending or a folder."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._files: defaultdict[str, list[int]] = defaultdict(list)
        for number, path in enumerate(paths):
            for spelling in dict.fromkeys(_spellings(path)):
                self._files[spelling].append(number)

    @classmethod
    def of(cls, files: Sequence[File]) -> "Names":
        return cls(map(path_of, files))

    def find(self, name: str) -> list[int]:
        spellings = list(_spellings(name))
        # A row that names its folder is not about a file of that name in another.
        known = next((each for each in spellings if each in self._files), "")
        is_elsewhere = (
            "/" in spellings[0] and "/" not in known and len(self._files.get(known, ())) > 1
        )
        return [] if is_elsewhere or not known else self._files[known]


def path_of(file: File) -> str:
    return file.name if "/" in file.name or not file.folder else f"{file.folder}/{file.name}"


def _spellings(path: str) -> Iterator[str]:
    """The fullest first. A spreadsheet makes 7 of 007."""
    parts = caseless(path).replace("\\", "/").strip("/").split("/")
    for first in range(len(parts)):
        yield (name := "/".join(parts[first:]))
        yield without_ending(name)
    if without_ending(parts[-1]).isdecimal():
        yield without_ending(parts[-1]).lstrip("0")


def read_about(path: Path, source: Source) -> str:
    """The names of the source's files help to choose its encoding or its sheet."""
    entry = Entry(printable(path.name), open=lambda: path.open("rb"))
    return _content(entry, Names(each.name for each in list_entries(source)))


def table_about(source: Source, files: Sequence[File]) -> str | None:
    """The content of a small table in `source` that describes those files, if there is one."""
    books = [file for file in files if not file.name.lower().endswith(ENDINGS)]
    entries = list_entries(source) if books else ()
    tables = (e for e in entries if e.name.lower().endswith(ENDINGS) and e.size < _LARGEST / 10)
    names = Names.of(books)
    for entry in itertools.islice(tables, 3):
        with suppress(StudioError):
            grid = rows_in(content := _content(entry, names))[1:]
            if 2 * _key_column(grid, names)[1] >= min(len(books), len(grid) - 1) > 0:
                return content
    return None


def _content(entry: Entry, names: Names) -> str:
    name = entry.name
    try:
        if not entry.open:
            raise Unreadable(entry.skipped)
        with entry.open() as file:
            data = file.read(_LARGEST)
        if len(data) == _LARGEST:
            raise Unreadable(tr("It is too large for a table with a row to a file."))
        grid = max(readings(data), key=lambda grid: _key_column(grid, names)[1], default=[])
        if max(map(len, grid), default=0) < 2:
            raise Unreadable(tr("It has fewer than two columns."))
    except (OSError, Unreadable) as error:
        cause = error.cause if isinstance(error, Unreadable) else read_failure(error)
        raise StudioError(
            sentences(tr("Cannot read {name}.", name=name), cause),
            tr("Give a CSV file or a workbook, with the files’ names in one column."),
            about=None,
        ) from None
    return "\n".join(map(as_line, [[name, hashlib.sha256(data).hexdigest()[:16]], *grid]))


def readings(data: bytes) -> Iterator[Grid]:
    """The sheets of a workbook, or a text table in each encoding that it may have."""
    if sheets := grids(data):
        yield from ([row for batch in sheet for row in batch] for sheet in sheets)
        return
    guess = "".join(read_text(data, None, ask=False).pieces)
    yield _grid(guess)
    for encoding in ENCODINGS if len(data) < 100_000 and not data.isascii() else ():
        with suppress(UnicodeError):  # a few names say little about their encoding
            yield _grid(data.decode(encoding))


def _grid(text: str) -> Grid:
    """By the separator that gives most rows the same width."""

    def cut(separator: str) -> Grid:
        lines = io.StringIO(text, newline=None)
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [list(map(from_text, row)) for row in rows if "".join(row).strip()]

    def evenness(grid: Grid) -> int:
        return max(Counter(len(row) for row in grid if len(row) > 1).values(), default=0)

    csv.field_size_limit(2**31 - 1)
    return max(map(cut, "\t;|,"), key=evenness)


def _key_column(grid: Grid, names: Names) -> tuple[int, int]:
    """The column that names most files, and how many. A column of row numbers may seem to."""
    found = []
    for column in itertools.islice(itertools.zip_longest(*grid, fillvalue=""), 50):
        files = {number for cell in set(column) for number in names.find(cell)}
        found.append((len(files), any(_FILE_COLUMN.search(caseless(c)) for c in column[:5])))
    return (found.index(max(found)), max(found)[0]) if found else (0, 0)


def name_of(content: str) -> str:
    return _split(rows_in(content.partition("\n")[0]))[0]


def _split(grid: Grid) -> tuple[str, str, Grid]:
    if grid and len(grid[0]) == 2 and re.fullmatch(r"[0-9a-f]{16}", grid[0][1]):
        return grid[0][0], grid[0][1], grid[1:]
    return tr("The table of fields"), "-", grid


class About(NamedTuple):
    values: dict[str, list[str]]  # by field, one for each file
    itself: list[int]  # the files that are this table
    remarks: list[Remark]


def about_files(content: str, files: Sequence[File]) -> About:
    title, digest, grid = _split(rows_in(content))
    itself = [n for n, file in enumerate(files) if file.sha256.startswith(digest)]
    names, width = Names.of(files), max(map(len, grid), default=0)
    grid = [row + [""] * (width - len(row)) for row in grid]
    key, count = _key_column(grid, names)
    if not count:
        raise StudioError(
            tr("No row of {name} names a file of this text.", name=title),
            tr("Give it a column with names such as {names}.", names=listed([files[0].name])),
            about=None,
        )
    # The header is the fullest row above the first that names a file. A title has fewer cells.
    # R leaves the first name out.
    first = next(n for n, row in enumerate(grid) if names.find(row[key]))
    filled = [
        (
            sum(map(bool, row)) + (key == 0 and not row[0]),
            bool(_FILE_COLUMN.search(caseless(row[key]))),
        )
        for row in grid[:first]
    ]
    top = filled.index(max(filled)) if filled else -1
    header = unique_names(grid[top] if filled else [""] * width)
    columns = [n for n in range(width) if any(row[n] for row in grid[top + 1 :])]
    if _FILE_COLUMN.search(caseless(header[key])) or header[key].isdecimal():
        columns.remove(key)
    values = {header[column]: [""] * len(files) for column in columns}
    strays, lacking = [], dict.fromkeys(sorted(set(range(len(files))) - set(itself)))
    for row in grid[top + 1 :]:
        strays += [row[key]] * bool(row[key] and not names.find(row[key]))
        for number in names.find(row[key]):
            lacking.pop(number, None)
            for column in filter(row.__getitem__, columns):
                values[header[column]][number] = row[column]
    remarks = []
    for words, which in ((_STRAYS, strays), (_LACKING, [files[n].name for n in lacking])):
        if which:
            remarks.append(Remark(tr(words, name=title, count=len(which), names=listed(which))))
    if itself:
        remarks.append(Remark(tr("{name} holds fields, so it is not read as text.", name=title)))
    return About(values, itself, remarks)
