"""The text of everything that the user opened, and what was passed over."""

from dataclasses import dataclass, field

from lmstudio.text.blocks import has_boilerplate
from lmstudio.text.documents import Documents, File
from lmstudio.text.sources import Source

_MOST_REMARKS = 5
_UNMISTAKABLE = ("utf", "ascii", "PDF", "EPUB", "DOCX")


@dataclass(frozen=True)
class Skipped:
    name: str
    size: int
    reason: str


@dataclass(frozen=True)
class Library:
    """A source's text. Corpora with other units or cleanings share it."""

    source: Source
    files: tuple[File, ...]
    skipped: tuple[Skipped, ...]
    documents: Documents = field(default=Documents(()), repr=False, compare=False)

    def __post_init__(self) -> None:
        if isinstance(self.documents, tuple):  # files that are given by their earlier name
            object.__setattr__(self, "files", self.documents)
        object.__setattr__(self, "documents", Documents(self.files))

    @property
    def has_rows(self) -> bool:
        """Whether any documents are rows or messages, which are held out and written whole."""
        return any(file.rows for file in self.files)

    @property
    def characters(self) -> int:
        return sum(file.characters for file in self.files)

    def looks_like_a_list(self) -> bool:
        """Many lines, nearly all of them short."""
        opening = self.files[0].blocks[0].decode()
        lines = [line for line in opening.split("\n")[:2000] if line.strip()]
        # In bytes, since a short line of Chinese is a whole sentence without a space.
        short = sum(len(line.encode()) <= 60 and len(line.split()) <= 4 for line in lines)
        return len(lines) >= 20 and short >= 0.9 * len(lines)

    def has_boilerplate(self) -> bool:
        return any(has_boilerplate(file.blocks[0].decode()) for file in self.files[:20])

    def remarks(self) -> list[str]:
        """What someone who cannot see the list of files should still be told."""
        remarks = [f"Skipped {each.name}. {each.reason}" for each in self.skipped[:_MOST_REMARKS]]
        if len(self.skipped) > _MOST_REMARKS:
            more = len(self.skipped) - _MOST_REMARKS
            remarks.append(f"Skipped {more:,} more; “lmstudio stats --json” lists them all.")
        legacy = [d for d in self.files if not d.encoding.startswith(_UNMISTAKABLE)]
        return remarks + [f"Read {d.name} as {d.encoding}." for d in legacy[:_MOST_REMARKS]]
