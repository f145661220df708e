"""Reading every file of a source into normalised text, or into the reason why not."""

import hashlib
import io

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Progress, Task
from lmstudio.text import sources
from lmstudio.text.blocks import cut_into_blocks, without_boilerplate
from lmstudio.text.documents import File
from lmstudio.text.formats import extract
from lmstudio.text.formats.plain import Unreadable
from lmstudio.text.library import Library, Skipped
from lmstudio.text.options import TextOptions
from lmstudio.text.sources import Entry, Source, TooLarge

__all__ = ["Library", "read_library"]


def read_library(source: Source, options: TextOptions) -> Task[Library]:
    entries = []
    for entry in sources.list_entries(source):
        entries.append(entry)
        yield Progress("Finding files")
    reader = _Reader(options)
    yield from reader.read_all(entries)
    if not reader.files:
        if not reader.skipped:
            raise StudioError(
                "There is no text to read. Choose a file that has some, or type some."
            )
        first, others = reader.skipped[0], len(reader.skipped) - 1
        more = f" No other file there ({others:,}) could be read either." if others else ""
        raise StudioError(f"Cannot read {first.name}. {first.reason}{more}")
    return Library(source, tuple(reader.files), tuple(reader.skipped))


class _Reader:
    def __init__(self, options: TextOptions) -> None:
        self.options = options
        self.files: list[File] = []
        self.skipped: list[Skipped] = []
        self.expected = 0  # bytes in all files known so far; grows as archives are opened
        self.done = 0

    def read_all(self, entries: list[Entry], depth: int = 0) -> Task[None]:
        self._expect(sum(entry.size for entry in entries if not entry.skipped))
        for entry in entries:
            reason = entry.skipped
            try:
                if not reason:
                    yield from self._read(entry, depth)
            except Unreadable as error:
                reason = str(error)
            except sources.READ_ERRORS as error:
                reason = sources.read_failure(error)
            if reason:
                self.skipped.append(Skipped(entry.name, entry.size, reason))

    def _expect(self, size: int) -> None:
        self.expected += size
        if self.expected > sources.SIZE_LIMIT:
            raise TooLarge

    def _progress(self, entry: Entry, within: int = 0) -> Progress:
        return Progress(
            f"Reading {entry.name}", min((self.done + within) / (self.expected or 1), 1)
        )

    def _read(self, entry: Entry, depth: int) -> Task[None]:
        data, sha256 = yield from self._load(entry)
        if not data:
            raise Unreadable("It is empty. Choose a file with text in it.")
        if sources.is_archive(entry.name):
            self.expected -= len(data)
            yield from self.read_all(sources.unpack(entry.name, data, depth), depth + 1)
            return
        encoding, pieces = extract(entry.name, data, entry.encoding or self.options.encoding)
        texts = cut_into_blocks(pieces)
        if self.options.strip_boilerplate:
            texts = without_boilerplate(texts)
        blocks, characters, blank = [], 0, True
        for text in texts:
            if text:
                blocks.append(text.encode(errors="replace"))
                characters += len(text)
                blank = blank and text.isspace()
            yield self._progress(entry, characters)
        self.done += len(data)
        if blank:
            raise Unreadable("It holds only blank space. Choose a file with text in it.")
        self.files.append(File(entry.name, len(data), sha256, encoding, characters, tuple(blocks)))

    def _load(self, entry: Entry) -> Task[tuple[bytes, str]]:
        assert entry.open
        data, digest = io.BytesIO(), hashlib.sha256()
        with entry.open() as file:
            while piece := file.read(1 << 20):
                data.write(piece)
                digest.update(piece)
                if data.tell() > entry.size:  # gzip and pipes do not say their size beforehand
                    self._expect(min(len(piece), data.tell() - entry.size))
                yield self._progress(entry)
        return data.getvalue(), digest.hexdigest()
