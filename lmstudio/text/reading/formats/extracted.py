"""What a reader gives: one text or many rows, remarks on them, or the reason why not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lmstudio.base.errors import StudioError
from lmstudio.text.conversation import Conversation
from lmstudio.text.reading.formats.outline import Outline


class Remark(StudioError):
    """A warning. It has an error's cause, remedy and settings, but the file is still read."""


class ColumnTaken(Remark):
    """Says which column was read. The window omits it, since it marks that column."""


class Preview(NamedTuple):
    """The top of a table, and which of its columns is the text."""

    names: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text: int | None  # None while it is unclear
    has_pairs: bool = False  # whether it looks like questions with their answers
    pair: tuple[int, ...] = ()  # the two columns from which examples were taken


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


class Example(NamedTuple):
    """A conversation to teach. It ends with a reply."""

    turns: Conversation
    skipped: frozenset[int] = frozenset()  # the places of replies that are read but not learnt

    @property
    def replies(self) -> list[int]:
        """The places of those that are learnt."""
        every = (n for n, turn in enumerate(self.turns) if turn.role == "assistant")
        return [n for n in every if n not in self.skipped]

    @property
    def text(self) -> str:
        return "\n".join(turn.text for turn in self.turns)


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
    tables: Sequence[Any] = ()  # left unread for pairs/reader.py
    examples: Sequence[Example] = ()  # one to a row, complete once the rows have been read
