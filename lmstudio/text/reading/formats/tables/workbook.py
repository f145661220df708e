"""XLSX, XLS and ODS workbooks."""

import io
import itertools
from collections.abc import Iterator
from typing import Any

from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.archives import check_size
from lmstudio.text.reading.formats.extracted import Extracted
from lmstudio.text.reading.formats.package import opened
from lmstudio.text.reading.formats.plain import read_text
from lmstudio.text.reading.formats.tables.delimited import read_delimited
from lmstudio.text.reading.formats.tables.header import find_table
from lmstudio.text.reading.formats.tables.table import Grid, as_text, read_tables
from lmstudio.text.reading.formats.tables.web_table import web_tables
from lmstudio.text.reading.formats.tables.workbook_size import compacted, repeated_bytes, too_wide
from lmstudio.text.reading.sources import Unreadable

_ZIP, _COMPOUND = b"PK", b"\xd0\xcf\x11\xe0"
_BATCH = 20_000  # cells


def read_workbook(data: bytes, options: TextOptions) -> Extracted:
    if not data.startswith((_ZIP, _COMPOUND)):  # programs export other tables as ".xls"
        source = read_text(data, options.encoding)
        if next(iter(source.pieces), "").lstrip()[:1] != "<":
            return read_delimited(data, options)
        source = read_text(data, source.encoding)
        return read_tables(web_tables(source, options.column), options, source)
    sheets = _sheets(data)
    tables = [find_table(_grid(sheet), options.column, sheet.name) for sheet in sheets]
    return read_tables(tables, options, Extracted(_format(data)))


def read_cells(data: bytes, options: TextOptions) -> Extracted:
    """The nearest that a workbook has to plain text: a line to a row, and tabs between cells."""
    if not data.startswith((_ZIP, _COMPOUND)):
        return read_text(data, options.encoding, ask=False)
    batches = itertools.chain.from_iterable(map(_grid, _sheets(data)))
    pieces = (
        "".join("\t".join(row).rstrip() + "\n" for row in rows if any(row)) for rows in batches
    )
    return Extracted(_format(data), pieces)


def grids(data: bytes) -> list[Grid]:
    """The cells of each sheet, if it is a workbook."""
    return list(map(_grid, _sheets(data))) if data.startswith((_ZIP + b"\3", _COMPOUND)) else []


def _format(data: bytes) -> str:
    if data.startswith(_COMPOUND):
        return "XLS"
    return "ODS" if b"opendocument" in data[:200] else "XLSX"


def _sheets(data: bytes) -> list[Any]:
    """Those that are shown and have cells."""
    import python_calamine as calamine

    damaged = Unreadable(
        tr("It is locked or not a complete workbook."), tr("Save it again without a password.")
    )
    if data.startswith(_ZIP):
        with opened(data, damaged) as package:
            check_size(repeated_bytes(package), len(data))
            data = compacted(package) or data
    try:
        book = calamine.load_workbook(io.BytesIO(data))
        sheets = [
            book.get_sheet_by_name(about.name)
            for about in book.sheets_metadata
            if about.visible == calamine.SheetVisibleEnum.Visible
            and about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    except BaseException as error:  # a panic of the library is no Exception, and has no public name
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        if "limit" in str(error):
            raise too_wide() from error
        raise damaged from error
    return [sheet for sheet in sheets if sheet.height]


def _grid(sheet: Any) -> Grid:
    rows: Iterator[list[Any]] = sheet.iter_rows()
    while batch := list(itertools.islice(rows, _BATCH // sheet.width + 1)):
        yield [list(map(as_text, row)) for row in batch if row.count("") < len(row)]
