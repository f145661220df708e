"""CSV files in which a spreadsheet shows users' text as that text."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from lmstudio.base.files import replacing
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
# Other programs read the guard as it is written, so ordinary text must not get one.
_NOT_KEPT_AS_TEXT = re.compile(
    rf"""(?! (?: 0 | [1-9][0-9]{{0,10}} ) \Z )  # a short whole number shows as it is written
    \s*+ (?: [=+\-@＝＋－＠]                                    # a formula
      | (?: true | false | \#n/a | \#(?:div/0|name|null|num|ref|value)[!?] ) \s* $
      | (?=\D*\d) (?: [\d\s.,:/%()+\-$€£¥￥年月日] | (?<=\d)[et](?=[-+\d])  # a number or a date
                    | {_MONTH} | [ap]m )++ $ )""",
    re.IGNORECASE | re.VERBOSE,
)
_PIECE = r'"(?:[^"]|"")*+"|CHAR\(10\)'
_LONGEST_LITERAL = 120  # Excel allows 255 UTF-16 units in one string of a formula


def as_text(cell: str) -> str:
    """A cell that would be interpreted becomes a formula whose value is the text itself."""
    if not _NOT_KEPT_AS_TEXT.match(cell):
        return cell
    pieces = re.findall(rf"\n|[^\n]{{1,{_LONGEST_LITERAL}}}", cell)
    return "=" + "&".join(
        "CHAR(10)" if piece == "\n" else '"' + piece.replace('"', '""') + '"' for piece in pieces
    )


def from_text(cell: str) -> str:
    """Undoes `as_text`, for a table that was saved here and is loaded again."""
    if not re.fullmatch(rf"=(?:{_PIECE})(?:&(?:{_PIECE}))*", cell):
        return cell
    pieces = re.findall(_PIECE, cell)
    return "".join(piece[1:-1].replace('""', '"') if '"' in piece else "\n" for piece in pieces)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Task[None]:
    with replacing(path) as file:
        file.write("\ufeff".encode())  # without the mark, Excel assumes a local encoding
        remaining = itertools.chain([header], rows)
        while batch := list(itertools.islice(remaining, 2000)):
            text = io.StringIO()
            csv.writer(text).writerows(
                [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in batch
            )
            file.write(text.getvalue().encode())
            yield Progress(tr("Writing {name}", name=path.name))
