"""Finding a table in a grid of cells: below any title, with a header or without."""

import itertools
import re
import statistics
from collections import Counter

from lmstudio.text.reading.dates import is_date
from lmstudio.text.reading.formats.pairs.names import pair_columns
from lmstudio.text.reading.formats.tables.table import (
    SAMPLE,
    Grid,
    Table,
    caseless,
    cells,
    peek,
    sample_size,
)
from lmstudio.text.reading.formats.tables.text_column import TEXT_NAMES

_USUAL_NAMES = TEXT_NAMES | frozenset(
    """id name names title titles date stars rating author user label word words description answer
    response question firstname first_name surname city nom prénom vorname nombre nome имя
    姓名 名字 名称 名前 氏名 标题 日期 作者""".split()  # noqa: SIM905
).union(("first name", "last name", "full name", "review text", "review_text"))
_NUMERIC = re.compile(r"[-+$€£¥]?\d[\d\s.,:/TZ+%-]*")  # a number, a date or a time
_ORANGE_TYPE = re.compile(r"[cdst]?|continuous|discrete|string|text|time|basket")
_ORANGE_ROLE = re.compile(r"(?:(?:[cimw]|class|meta|ignore|weight|\w+=\S+)(?: |$))*")
_TOP = 30  # rows that may stand above a header


def find_table(grid: Grid, wanted: str | None, title: str = "") -> Table:
    """`wanted` is the name that the user gave for a column, which shows where the header is."""
    first, rest = peek(list(filter(any, batch)) for batch in grid)
    first = [row for row in first if "".join(row).strip()]
    width = max(map(len, first[:SAMPLE]), default=0)
    rows = [
        [*map(str.strip, row), *[""] * (width - len(row))] for row in first[: sample_size(width)]
    ]
    start, has_header = _first_row(rows, wanted) if rows else (0, False)
    header = rows[start] if has_header else [""] * width
    body = start + has_header
    if has_header and (more := _further_headers(header, rows[body:])):
        header = [name or below for name, below in zip(header, rows[body], strict=True)]
        body += more
    sample = rows[body:]
    while len(header) > 1 and not header[-1] and not any(row[len(header) - 1] for row in sample):
        header = header[:-1]
    batches: Grid = itertools.chain([first[body:]], rest)
    if has_header:  # files that were joined, and printed reports, repeat it
        batches = (_without(first[start], batch) for batch in batches)
    sample = [row[: len(header)] for row in sample if not has_header or row != rows[start]]
    return Table(unique_names(header), sample, batches, cells, title)


def _further_headers(header: list[str], below: list[list[str]]) -> int:
    """How many rows under the names still describe the columns."""
    if len(below) < 2:
        return 0
    second, third = below[:2]
    if any(cell.startswith('{"ImportId"') for cell in third):
        return 2  # Qualtrics: each question, and its id
    if {"string", "s", "text"} & set(second) and len(header) > 1:  # Orange: types, and roles
        if all(map(_ORANGE_ROLE.fullmatch, third)):
            return 2
        if all(map(_ORANGE_TYPE.fullmatch, second)):
            return 1
    if "Open-Ended Response" in second:
        return 1  # SurveyMonkey
    # A respondent has a date and a number where all the others have. Questions and choices do not.
    columns = zip(header, second, zip(*below[1:50], strict=True), strict=True)
    unlike = [
        (name, cell, column[0]) for name, cell, column in columns if all(map(_is_numeric, column))
    ]
    if any(_is_numeric(cell) for _, cell, _ in unlike):
        return 0
    lacks_a_date = len(unlike) > 1 and len(below) > 3 and any(is_date(cell) for *_, cell in unlike)
    respells = any(caseless(a) == caseless(b).replace(" ", "") for a, b, _ in unlike if b)
    pairs = zip(header, second, strict=True)
    asks = all(second) and any(re.fullmatch(r"Q\d+", a) and b[-1] in "?？" for a, b in pairs)
    return int(lacks_a_date or respells or asks)


def _is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell)) or (cell[:1].isdigit() and is_date(cell))


def _without(header: list[str], rows: list[list[str]]) -> list[list[str]]:
    return [row for row in rows if row != header] if header in rows else rows


def is_header(row: list[str], wanted: str | None) -> bool:
    """Whether a row has a name that columns often have, and no number or date."""
    names = {caseless(cell[:200]) for cell in row}
    is_wanted = wanted and not wanted.isdecimal() and caseless(wanted[:200]) in names
    is_usual = names & _USUAL_NAMES or all(pair_columns(row[:50]))
    return bool(is_wanted or (is_usual and not any(map(_NUMERIC.fullmatch, row))))


def _first_row(rows: list[list[str]], wanted: str | None) -> tuple[int, bool]:
    """Where the table starts, below any title, and whether that row is a header."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = statistics.median_high(filled[len(rows) // 2 :])
    top = range(min(len(rows), _TOP))
    if max(filled) == 1:  # a list, whose title cannot be told from an item unless a header follows
        named = [n for n in top[:4] if is_header(rows[n], wanted)]
        return (named[-1], True) if named else (0, _stands_out(rows[0], rows[1:]))
    # A column of row numbers often has no name.
    unnamed = [bool(rows[-1][0]) and not rows[n][0] for n in top]
    first = next((n for n in top if filled[n] + unnamed[n] >= max(usual, 2)), 0)
    named = [
        n
        for n in top[: first + 6]
        if filled[n] > 1
        and is_header(rows[n], wanted)
        and (n == first or all(map(_is_label, rows[n])))
        and (n <= first or not _recurs(rows[n], rows[n + 1 :]))
    ]
    if named:
        best = max(named, key=lambda n: (filled[n], sum(is_header([c], wanted) for c in rows[n])))
        if best <= first or not _is_above_numbers(rows[first], rows[first + 1 : best + 1]):
            return best, True
    if _stands_out(rows[first], rows[first + 1 :]):
        return first, True
    # Without a header, short rows at the top may be rows like any other.
    return next(n for n in top if n == first or filled[n] > 1), False


def _stands_out(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is so unlike those below it that it must be their header."""
    if not below:
        return False
    if _is_above_numbers(row, below):
        return True
    if any(map(_is_numeric, row)) or _recurs(row, below):
        return False
    if not all(_is_label(cell) or cell.endswith(("?", "？")) for cell in row):
        return False
    if sum(map(bool, row)) > 1:
        return True
    name, items = "".join(row), ["".join(other) for other in below]
    return (name.islower() and not any(map(str.islower, items))) or not any(map(_is_label, items))


def _is_above_numbers(row: list[str], below: list[list[str]]) -> bool:
    for cell, column in zip(row, zip(*below[:50], strict=False), strict=False):
        values = [value for value in column if value not in ("", "NA")]
        numbers = sum(map(_is_numeric, values))
        if cell and not _is_numeric(cell) and numbers > 0.8 * len(values):
            return True
    return False


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    """A label such as "spam" comes again in its column, and a column's name does not."""
    others = (other for other in below if other != row)
    return any(
        cell and cell == twin for other in others for cell, twin in zip(row, other, strict=False)
    )


def _is_label(cell: str) -> bool:
    return (
        len(cell.encode(errors="replace")) <= 40
        and cell.count(" ") < 4
        and cell[-1:] not in tuple(".!。！")
    )


def unique_names(header: list[str]) -> list[str]:
    """A column without a name goes by its number, and a name that is taken gains one."""
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or str(number)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
