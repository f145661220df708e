"""The fields that documents come with: from a file's name and folder, its columns, its chapters."""

import functools
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np

from lmstudio.base.arrays import Ints
from lmstudio.text.reading.dates import sort_keys
from lmstudio.text.reading.fields.field import BLANK, Field, tidied
from lmstudio.text.reading.file import File
from lmstudio.text.reading.formats.tables.table import caseless, find_name
from lmstudio.text.reading.sources import printable

FILE, CHAPTER = "file", "chapter"
OF_CHAPTERS = {CHAPTER: "label", "heading": "title", "part": "part"}  # and where each is kept

_DATE = re.compile(r"(?<!\d)(1\d{3}|20\d\d)([-_.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)")
_YEARS = (re.compile(r"(?<!\d)(?:1\d|20)\d\d(?!\d)"), re.compile(r"(?<!\d)\d{4}(?!\d)"))
_ENDING = re.compile(r"\.(?=\w*[A-Za-z])[A-Za-z\d]{1,8}$")


def without_ending(name: str) -> str:
    return _ENDING.sub("", name)


def _of_file(file: File) -> dict[str, str]:
    stem = without_ending(PurePosixPath(file.name).name)
    values = {FILE: file.name, "folder": file.folder}
    values |= {f"name{n}": part for n, part in enumerate(re.split(r"_+| [-–—] ", stem), 1)}
    if date := _DATE.search(stem):
        return values | {"year": date[1], "date": "-".join(date.group(1, 3, 4))}
    year = _YEARS[0].search(stem) or _YEARS[1].search(stem)
    return values | ({"year": year[0]} if year else {})


class OwnFields:
    """Of every document of some files. A field is gathered when it is first asked for."""

    def __init__(self, files: Sequence[File]) -> None:
        self.files = files
        self.starts: Ints = np.cumsum([0, *(file.documents for file in files)])  # [files + 1]
        self._gathered: dict[str, Field] = {}

    @functools.cached_property
    def of_files(self) -> list[dict[str, str]]:
        return list(map(_of_file, self.files))

    @functools.cached_property
    def columns(self) -> list[str]:
        """The columns of its tables. Two spellings of one are one."""
        names = (name for file in self.files if file.rows for name in file.rows.columns)
        spellings: dict[str, str] = {}
        for name in dict.fromkeys(names):
            spellings.setdefault(caseless(name), name)
        return list(spellings.values())

    @functools.cached_property
    def names(self) -> list[str]:
        chapters = [chapter for file in self.files for chapter in file.chapters]
        names = [n for n, part in OF_CHAPTERS.items() if any(getattr(c, part) for c in chapters)]
        from_names = dict.fromkeys(name for own in self.of_files for name in own)
        names += sorted(from_names, key=("year", "date").__contains__)
        taken = set(map(caseless, self.columns))
        return self.columns + [name for name in names if name not in taken]

    def field(self, name: str) -> Field:
        if name not in self._gathered:
            self._gathered[name] = self._gather(name)
        return self._gathered[name]

    def place(self, document: int) -> tuple[int, int]:
        """Its file, and its number in that."""
        number = int(self.starts.searchsorted(document, "right")) - 1
        return number, int(document - self.starts[number])

    def cell(self, name: str, document: int) -> str:
        """One value, without gathering a million others."""
        number, row = self.place(document)
        if (rows := self.files[number].rows) and name in rows.columns:
            return tidied([rows.columns[name][row]])[0]
        field = self.field(name)
        return field.names[int(field.of[document])]

    def name(self, document: int) -> str:
        number, row = self.place(document)
        file = self.files[number]
        if file.chapters and file.chapters[row].label:
            return f"{file.name}: {file.chapters[row].label}"
        if not file.rows:
            return file.name
        column = file.rows.columns.get(file.rows.roles.label)
        label = " ".join(printable(column[row][:80]).split()) if column else ""
        return f"{file.name}: {label}" if label else f"{file.name} #{row + 1}"

    @functools.cached_property
    def usual_groups(self) -> Field:
        """Files, and in a chat the senders."""
        senders = [file.rows.roles.group if file.rows else "" for file in self.files]
        parts = [
            file.rows.columns[sender].field() if file.rows and sender else file.name
            for file, sender in zip(self.files, senders, strict=True)
        ]
        return self.joined(parts, in_order=not all(senders), apart=True)

    @functools.cached_property
    def by_date(self) -> Ints | None:
        """[documents] from the oldest on. Rows of one date keep their order, and one without a
        date stays behind the row above it."""
        columns = (f.rows and f.rows.columns.get(f.rows.roles.date) for f in self.files)
        dated = [sort_keys(list(column)) if column else None for column in columns]
        if not any(dated):
            return None
        keys: list[tuple[float, ...]] = []
        for number, (file, values) in enumerate(zip(self.files, dated, strict=True)):
            stretch = 0 if all(dated) else number  # a book cannot be placed among dated rows
            known: tuple[float, ...] = ()
            for value in values or [None] * file.documents:
                known = value or known
                keys.append((stretch, *known))
        return np.array(sorted(range(len(keys)), key=keys.__getitem__))

    def _gather(self, name: str) -> Field:
        parts: list[Field | str] = []
        wanted, books = caseless(name), sum(bool(file.chapters) for file in self.files)
        spellings: dict[str, str] = {}  # Austen_Emma and austen_persuasion have one author
        for file, own in zip(self.files, self.of_files, strict=True):
            columns = list(file.rows.columns) if file.rows and name in self.columns else []
            if file.rows and (column := find_name(columns, name)) is not None:
                parts.append(file.rows.columns[columns[column]].field())
            elif file.chapters and wanted in OF_CHAPTERS:
                book = f"{file.name}: " * (books > 1 and wanted != "heading")
                values = [getattr(chapter, OF_CHAPTERS[wanted]) for chapter in file.chapters]
                field = Field.of_values(book + value if value else BLANK for value in values)
                numbers = dict(zip(field.of.tolist(), file.chapters, strict=True)).values()
                counted = [c.number if c.label else np.nan for c in numbers] * (wanted == CHAPTER)
                parts.append(Field(field.names, field.of, True, tuple(counted)))
            else:
                value = tidied([own.get(wanted, "")])[0]
                same = value if wanted == FILE else caseless(value)
                parts.append(spellings.setdefault(same, value))
        is_in_order = wanted in (FILE, *OF_CHAPTERS) and name not in self.columns
        return self.joined(parts, is_in_order, apart=wanted == FILE)

    def joined(self, parts: Sequence[Field | str], in_order: bool, apart: bool = False) -> Field:
        """From a field, or one value, for each file. With `apart`, such a value is that file's
        alone, even if another has the same."""
        if len(parts) == 1 and isinstance(parts[0], Field):
            return parts[0]
        names, shared, counted = list[str](), dict[str, int](), dict[int, float]()
        of = np.empty(self.starts[-1], np.int32)
        for part, start, stop in zip(parts, self.starts, self.starts[1:], strict=False):
            places = []
            for name in (part,) if isinstance(part, str) else part.names:
                is_own = apart and isinstance(part, str)
                places.append(len(names) if is_own else shared.setdefault(name, len(names)))
                names += [name] * (places[-1] == len(names))
            of[start:stop] = places[0] if isinstance(part, str) else np.take(places, part.of)
            counted |= (
                {} if isinstance(part, str) else dict(zip(places, part.counted, strict=False))
            )
        numbers = tuple(counted.get(n, np.nan) for n in range(len(names))) if counted else ()
        return Field(tuple(names), of, in_order, numbers)
