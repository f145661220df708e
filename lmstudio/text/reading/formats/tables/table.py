"""A table of any format, and reading one of its columns as documents."""

import datetime
import itertools
import json
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.dates import is_date
from lmstudio.text.reading.formats.extracted import (
    Batch,
    ColumnTaken,
    Extracted,
    Preview,
    Remark,
    Roles,
    Uninterpreted,
)
from lmstudio.text.reading.formats.pairs.names import has_pairs
from lmstudio.text.reading.formats.tables.cell_markup import without_html
from lmstudio.text.reading.formats.tables.text_column import candidates, clear_winner, letter_count
from lmstudio.text.reading.sources import Unreadable

SAMPLE = 1000  # rows from which a table's shape is judged
_SAMPLE_BATCHES = 100  # or fewer, if they are long
_PREVIEW_ROWS, _PREVIEW_CELL = 50, 300
MOST_FIELDS = 200  # of a wider table, only the columns that the options name are fields too
_SAMPLE_CELLS = 30_000  # or fewer rows, if they are wide
_SEARCHED = 50  # columns, for a row's name and date
_LABELS = ("name", "title", "姓名", "名称", "标题", "名前", "タイトル")
_TIME_NAME = re.compile(r"year|date|time(?:stamp)?(?:_ms)?|created(?:_at|_utc)?|年份?|日期|时间")

Grid = Iterator[list[Any]]  # rows, a batch at a time


@dataclass(frozen=True)
class Table:
    names: list[str]
    sample: list[list[str]]  # the first rows, each with a cell for every name
    batches: Grid  # all rows, the sample too; they can be read once
    column: Callable[[list[Any], int], list[str]]  # the cells of a batch in one column
    title: str = ""  # of a sheet, or of a list in JSON
    text: int | None = None  # the columns that the format itself has in mind
    group: int | None = None
    missing: frozenset[str] = frozenset()  # what stands in a cell for no text

    def find(self, name: str | None) -> int | None:
        return None if name is None else find_name(self.names, name, self.title)


def find_name(
    names: Sequence[str], name: str, title: str = "", numbered: bool = True
) -> int | None:
    """A column by its name in any letter case, by the end of a nested name, or by number."""
    if name in names:
        return names.index(name)
    wanted, known = caseless(name), list(map(caseless, names))
    inside = [n for n, own in enumerate(known) if own.endswith("." + wanted)]
    found = [n for n, own in enumerate(known) if wanted in (own, f"{caseless(title)}.{own}")]
    found = found or (inside if len(inside) == 1 else [])
    by_number = [n for n in range(len(known) * numbered) if str(n + 1) == wanted]
    return next(iter(found or by_number), None)


def caseless(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def as_text(value: Any) -> str:
    """A cell as a spreadsheet would show it."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    return "" if value is None or value != value else json.dumps(value)


def cells(rows: list[Any], column: int) -> list[str]:
    try:
        return list(map(operator.itemgetter(column), rows))
    except IndexError:
        return [row[column] if column < len(row) else "" for row in rows]


def peek(batches: Grid) -> tuple[list[Any], Grid]:
    """The first rows, and the batches that follow them."""
    first: list[Any] = []
    for batch in itertools.islice(filter(None, batches), _SAMPLE_BATCHES):
        first += batch
        if len(first) >= SAMPLE:
            break
    return first, batches


def sample_size(width: int) -> int:
    return min(max(_SAMPLE_CELLS // max(width, 1), 10), SAMPLE)


def read_tables(tables: Sequence[Table], options: TextOptions, source: Extracted) -> Extracted:
    """The table with the most text is read, and with it those that have the same text column."""
    tables = [table for table in tables if table.sample]
    if not tables:
        raise Uninterpreted(tr("No rows were found in it, so it was read as plain text."))
    if options.pairs:
        return replace(source, pieces=(), tables=tables)
    named = [table for table in tables if table.find(options.column) is not None] or tables
    main = named[0] if len(named) == 1 else max(named, key=lambda table: letter_count(table.sample))
    text = _text_column(main, options, source.remarks)
    read = [(table, text if table is main else table.find(main.names[text])) for table in tables]
    if left := [table.title for table, column in read if column is None]:
        source.remarks.append(
            Remark(
                tr(
                    "Parts without a column “{names}” were left out: {other_names}.",
                    names=main.names[text],
                    other_names=listed(left),
                )
            )
        )
    asked = filter(lambda column: column is not None, map(main.find, options.fields_named()))
    kept = {n for n in range(min(len(main.names), MOST_FIELDS)) if n != text} | set(asked)
    parts = main.group, _label_column(main, text), _date_column(main)
    roles = Roles(*("" if column is None else main.names[column] for column in parts))
    fields = [name for n, name in enumerate(main.names) if n in kept or n in parts]
    rows = (_batches(table, column, fields, roles) for table, column in read if column is not None)
    return replace(
        source,
        pieces=(),
        rows=itertools.chain.from_iterable(rows),
        preview=preview(main, text),
    )


def preview(table: Table, text: int | None = None) -> Preview:
    rows = (tuple(cell[:_PREVIEW_CELL] for cell in row) for row in table.sample[:_PREVIEW_ROWS])
    paired = table.text is None and has_pairs(table.names, table.sample)
    return Preview(tuple(table.names), tuple(rows), text, paired)


def listed(names: Iterable[str], most: int = 12) -> str:
    shown = [f"“{' '.join(name.split())[:80]}”" for name in itertools.islice(names, most + 1)]
    return ", ".join(shown[:most] + ["…"] * (len(shown) > most))


def _text_column(table: Table, options: TextOptions, remarks: list[Remark]) -> int:
    if (chosen := table.find(options.column)) is not None:
        return chosen
    if table.text is not None:
        return table.text
    if options.column is not None:
        raise Unreadable(*_absent(table, options.column), column=None)
    weights = candidates(table.names, table.sample)
    winner = clear_winner(weights)
    others = [table.names[column] for column in weights if column != winner]
    if winner is None:
        doubt = Uninterpreted(
            tr("Its text column is unclear, so it was read as plain text."),
            tr("Choose one of {names}.", names=listed(others or table.names)),
            column=None,
        )
        doubt.preview = preview(table)
        raise doubt
    cause = tr("The column “{names}” was taken as the text.", names=table.names[winner])
    remedy = tr("You can choose another, such as {names}.", names=listed(others))
    remarks.append(ColumnTaken(cause, remedy, column=None) if others else ColumnTaken(cause))
    return winner


def _absent(table: Table, name: str) -> tuple[str, str]:
    return tr("It has no column “{name}”.", name=name), tr(
        "Choose one of {names}.", names=listed(table.names)
    )


def _batches(table: Table, text: int, fields: list[str], roles: Roles) -> Iterator[Batch]:
    places = {name: find_name(table.names, name, numbered=False) for name in fields}
    for rows in table.batches:
        texts = table.column(rows, text)
        if not table.missing.isdisjoint(texts):
            texts = ["" if cell in table.missing else cell for cell in texts]
        if table.text is None:  # in a message, a tag is what its sender typed
            texts = without_html(texts)
        columns = {
            name: [""] * len(rows) if place is None else table.column(rows, place)
            for name, place in places.items()
        }
        yield Batch(texts, columns, roles)


def _label_column(table: Table, text: int) -> int | None:
    """The row's own name, or else its first field."""
    others = [n for n in range(min(len(table.names), _SEARCHED)) if n != text]
    filled = [n for n in others if any(row[n] for row in table.sample)]
    named = [n for n in filled if table.text is None and caseless(table.names[n]) in _LABELS]
    return next(iter(named + filled), None)


def _date_column(table: Table) -> int | None:
    """The first that holds dates, or numbers under a name such as "year"."""
    for column, name in enumerate(table.names[:_SEARCHED]):
        filled = [row[column] for row in table.sample[:20] if row[column]]
        is_time = _TIME_NAME.fullmatch(caseless(name))
        dated = sum(bool(is_time and re.fullmatch(r"[\d.]{4,}", c)) or is_date(c) for c in filled)
        if dated > 0.8 * len(filled) and "birth" not in name.lower():
            return column
    return None
