"""The text of everything that the user opened, and what was passed over."""

import functools
import hashlib
import re
import weakref
from dataclasses import dataclass, field, replace

from lmstudio.base.language import tr
from lmstudio.text.reading.documents import Documents, File
from lmstudio.text.reading.fields.own import OwnFields
from lmstudio.text.reading.formats.extracted import Remark
from lmstudio.text.reading.lists import is_list
from lmstudio.text.reading.sources import Source

_MOST_REMARKS = 5
_UNMISTAKABLE = re.compile(r"utf.*|ascii|[A-Z]+")  # capitals name a format


@dataclass(frozen=True)
class Skipped:
    name: str
    size: int
    reason: str
    readings: dict[str, str] = field(default_factory=dict, compare=False)  # of an unclear encoding


@dataclass(frozen=True, eq=False)
class Selection:
    """How a library was made from all that was read; see selection.py."""

    as_read: "Library"
    whole: "Library"  # before the filter, and perhaps in chapters
    documents: Documents


@dataclass(frozen=True)
class Library:
    """A source's text. Corpora with other units or cleanings share it."""

    source: Source
    files: tuple[File, ...]
    skipped: tuple[Skipped, ...]
    general: tuple[Remark, ...] = field(default=(), compare=False)  # remarks on no one file
    selection: Selection | None = field(default=None, compare=False, repr=False)

    @property
    def as_read(self) -> "Library":
        """It is the same object however the text is then divided, filtered or grouped."""
        return self.selection.as_read if self.selection else self

    @property
    def whole(self) -> "Library":
        return self.selection.whole if self.selection else self

    @functools.cached_property
    def in_chapters(self) -> "Library":
        return replace(self, files=tuple(file.in_chapters() for file in self.files))

    @functools.cached_property
    def selections(self) -> weakref.WeakValueDictionary[str, "Library"]:
        """Those of it that are in use, since corpora with other units ask for the same."""
        return weakref.WeakValueDictionary()

    @functools.cached_property
    def own_fields(self) -> OwnFields:
        return OwnFields(self.files)

    @functools.cached_property
    def documents(self) -> Documents:
        return (
            self.selection.documents if self.selection else Documents(self.files, self.own_fields)
        )

    @functools.cached_property
    def has_rows(self) -> bool:
        """Whether any documents are rows or messages, which are held out and written whole."""
        return any(file.rows for file in self.files)

    @functools.cached_property
    def is_conversation(self) -> bool:
        """Whether its rows are mainly the messages of chats or transcripts, whose order matters."""
        spoken = sum(file.characters for file in self.files if file.is_conversation)
        return 2 * spoken > sum(file.characters for file in self.files if file.rows)

    @functools.cached_property
    def has_pairs(self) -> bool:
        """Whether it is mainly questions with answers. Only the first files have a preview."""
        first = self.files[:20]
        paired = sum(file.size for file in first if file.preview and file.preview.has_pairs)
        return 2 * paired > sum(file.size for file in first)

    @property
    def characters(self) -> int:
        return sum(file.characters for file in self.files)

    @property
    def blocks(self) -> list[bytes]:
        """All of the text, as it is stored."""
        return [block for file in self.files for block in file.blocks]

    def checksum(self) -> str:
        """Of its files' bytes, whatever their names."""
        hashes = sorted(file.sha256 for file in self.as_read.files)
        return hashlib.sha256("".join(hashes).encode()).hexdigest()

    def looks_like_a_list(self) -> bool:
        """The rows of a table are items already."""
        return not self.has_rows and is_list(self.files)

    def notes(self) -> list[Remark]:
        """How files were read, where that was not obvious. What is said of many is said once."""
        said: dict[str, tuple[Remark, list[str]]] = {}
        for file in self.files:
            for remark in file.remarks:
                said.setdefault(str(remark), (remark, []))[1].append(file.name)
        notes = []
        for remark, names in said.values():
            about, more = names[0], len(names) - 1
            if more:
                about = tr("{first} and {more:,} more", first=about, more=more)
            cause = tr("{name}: {remark}", name=about, remark=remark.cause)
            notes.append(type(remark)(cause, remark.remedy, **remark.settings))
        # What the user can act on comes first.
        notes.sort(key=lambda note: not note.settings)
        if (more := len(notes) - _MOST_REMARKS) > 0:
            notes[_MOST_REMARKS:] = [
                Remark(tr("There are {more:,} more remarks on other files.", more=more))
            ]
        return notes + list(self.general)

    def remarks(self) -> list[str]:
        """What someone who cannot see the list of files should still be told."""
        remarks = [
            tr("Skipped {name}. {reason}", name=each.name, reason=each.reason)
            for each in self.skipped[:_MOST_REMARKS]
        ]
        if len(self.skipped) > _MOST_REMARKS:
            more = len(self.skipped) - _MOST_REMARKS
            remarks.append(
                tr("Skipped {more:,} more; “lmstudio stats --json” lists them all.", more=more)
            )
        legacy = [file for file in self.files if not _UNMISTAKABLE.fullmatch(file.encoding)]
        remarks += [
            tr("Read {name} as {encoding}.", name=file.name, encoding=file.encoding)
            for file in legacy[:_MOST_REMARKS]
        ]
        return remarks + list(map(str, self.notes()))
