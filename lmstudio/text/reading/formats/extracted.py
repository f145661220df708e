"""What a reader gives: one text or many rows, remarks on them, or the reason why not."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lmstudio.base.errors import StudioError
from lmstudio.text.reading.formats.outline import Outline


class Remark(StudioError):
    """A warning. It has an error's cause, remedy and settings, but the file is still read."""


class ColumnTaken(Remark):
    """Says which column was read. The window omits it, since it marks that column."""


class Preview(NamedTuple):
    """The top of a table, and the parts that its columns play."""

    names: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text: int | None  # None while it is unclear
    group: int | None


class Uninterpreted(Remark):
    """A reader gives up on a file's structure, and the file is read as plain text instead."""

    preview: Preview | None = None


class Roles(NamedTuple):
    """Names of columns."""

    group: str = ""  # unless the user chooses another
    label: str = ""  # by which a row is cited
    date: str = ""


class Batch(NamedTuple):
    """Some rows of a table or messages of a chat. Every batch of a file has the same columns."""

    texts: list[str]
    columns: dict[str, list[str]] | None = None
    roles: Roles = Roles()


@dataclass(frozen=True)
class Extracted:
    """Both kinds of content are lazy, so that a large file is never one string."""

    encoding: str  # or the format, where that fixes the encoding
    pieces: Iterable[str] = ()  # of one document; a slow reader yields "" so it can be cancelled
    rows: Iterable[Batch] | None = None  # or a document to a row
    preview: Preview | None = None
    remarks: list[Remark] = field(default_factory=list)  # complete once the content has been read
    is_conversation: bool = False
    outline: Outline = field(default_factory=Outline)  # complete by then too
