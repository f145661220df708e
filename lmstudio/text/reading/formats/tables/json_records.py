"""JSON and JSON Lines. A record is a row, and a nested field is a column such as `user.name`."""

import itertools
from collections.abc import Iterator
from typing import Any

from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats.extracted import Extracted
from lmstudio.text.reading.formats.tables.header import find_table
from lmstudio.text.reading.formats.tables.json_values import DEEPEST, too_deep
from lmstudio.text.reading.formats.tables.table import (
    SAMPLE,
    Grid,
    Table,
    as_text,
    peek,
    read_tables,
)
from lmstudio.text.reading.formats.tables.text_column import letter_count

Path = tuple[str, ...]

_MOST_FIELDS, _MOST_LISTS = 500, 500
_BATCH = 2000


def read_records(
    first: list[Any], rest: Grid, in_list: bool, options: TextOptions, source: Extracted
) -> Extracted:
    if len(first) == 1 and not in_list:
        tables = _tables_in(first[0], options.column)
    else:
        tables = [table_of(itertools.chain([first], rest), options.column)]
    return read_tables(tables, options, source)


def _tables_in(value: Any, wanted: str | None) -> list[Table]:
    """Those of a file that is one value: the lists in it, unless it is a record itself."""
    tables = [
        table_of(iter([records[at : at + _BATCH] for at in starts]), wanted, ".".join(path))
        for path, records in itertools.islice(_lists(value, ()), _MOST_LISTS)
        if (starts := range(0, len(records), _BATCH))
    ]
    if any(table.find(wanted or "text") is not None for table in tables):
        return tables
    own = table_of(iter([[value]]), wanted, lists=False)
    in_lists = sum(letter_count(table.sample) for table in tables)
    is_record = own.find(wanted) is not None or letter_count(own.sample) > 2 * in_lists
    return [own] if is_record or not tables else tables


def _lists(value: Any, path: Path) -> Iterator[tuple[Path, list[Any]]]:
    if len(path) > DEEPEST:
        raise too_deep()
    if isinstance(value, list) and value:
        yield path, value
    if not isinstance(value, dict) or not value:
        return
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = list(map(joined, value["columns"]))
        yield (
            path,
            [dict(zip(names, row, strict=False)) for row in value["data"] if isinstance(row, list)],
        )
    elif len(parts) > 1 and all(_is_column(part, parts[0]) for part in parts):
        columns = (part.values() if isinstance(part, dict) else part for part in parts)
        yield path, [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    elif len(parts) > 1 and (_are_alike(parts) or all(any(map(str.isdigit, key)) for key in value)):
        yield path, parts  # records by their ids
    else:
        for key, part in value.items():
            yield from _lists(part, (*path, key))


def _is_column(part: Any, first: Any) -> bool:
    """pandas writes a table column by column, as lists or as objects by row number."""
    if isinstance(part, dict) and isinstance(first, dict):
        return bool(part) and part.keys() == first.keys() and all(map(str.isdecimal, part))
    if not (isinstance(part, list) and isinstance(first, list) and len(part) == len(first) > 1):
        return False
    return not isinstance(part[0], dict | list)


def _are_alike(parts: list[Any]) -> bool:
    first = parts[0]
    return all(isinstance(part, dict) and part.keys() & first.keys() for part in parts[:100]) and (
        any(isinstance(inner, str) for inner in first.values())
    )


def table_of(batches: Grid, wanted: str | None, title: str = "", lists: bool = True) -> Table:
    first, rest = peek(batches)
    batches = itertools.chain([first], rest)
    if first and all(isinstance(row, list) and dict not in map(type, row) for row in first):
        grid = (
            [list(map(joined, row)) if isinstance(row, list) else [joined(row)] for row in batch]
            for batch in batches
        )
        return find_table(grid, wanted, title)
    found = (path for record in first[:SAMPLE] for path in _paths(record, (), lists))
    paths = list(dict.fromkeys(found))[:_MOST_FIELDS]

    def column(records: list[Any], number: int) -> list[str]:
        values, path = records, paths[number]
        while path and set(map(type, values)) <= {dict, type(None)}:  # a level at a time is fast
            key, path = path[0], path[1:]
            values = [value.get(key) if value else None for value in values]
        if path:
            return [_field(value, path) for value in values]
        if set(map(type, values)) <= {str, int, type(None)}:
            return ["" if value is None else str(value) for value in values]
        return list(map(joined, values))

    columns = [column(first[:SAMPLE], number) for number in range(len(paths))]
    sample = [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]
    names = [".".join(path) or title.rpartition(".")[2] or "1" for path in paths]
    return Table(names, sample, batches, column, title)


def _paths(value: Any, path: Path, lists: bool, depth: int = 0) -> Iterator[Path]:
    if depth > DEEPEST:
        raise too_deep()
    if isinstance(value, dict):
        for key, part in itertools.islice(value.items(), _MOST_FIELDS):
            yield from _paths(part, (*path, key), lists, depth + 1)
    elif not isinstance(value, list) or any(isinstance(part, str) for part in value[:20]):
        yield path
    elif lists:
        for part in value[:20]:
            yield from _paths(part, path, lists, depth + 1)


def _field(value: Any, path: Path) -> str:
    """Where a list stands in the way, the field of all its items, a line each."""
    for place, key in enumerate(path):
        if isinstance(value, list):
            return "\n".join(filter(None, (_field(part, path[place:]) for part in value)))
        value = value.get(key) if isinstance(value, dict) else None
    return joined(value)


def joined(value: Any, depth: int = 0) -> str:
    """Any value as the text of a cell."""
    if depth > DEEPEST:
        raise too_deep()
    if isinstance(value, dict):
        return ""
    if not isinstance(value, list):
        return as_text(value)
    if dict in map(type, value):  # a message with links or bold words in it, as Telegram has it
        parts = (part.get("text") if isinstance(part, dict) else part for part in value)
        return "".join(joined(part, depth + 1) for part in parts)
    return "\n".join(joined(part, depth + 1) for part in value)
