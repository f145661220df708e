"""Reading every file of a source into normalised text, or into the reason why not."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from lmstudio.base.errors import StudioError
from lmstudio.base.language import sentences, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.text.options import TextOptions
from lmstudio.text.reading import archives, sources
from lmstudio.text.reading.documents import File
from lmstudio.text.reading.formats import extract
from lmstudio.text.reading.formats.extracted import ColumnTaken, Remark, Uninterpreted
from lmstudio.text.reading.formats.plain import EncodingUnclear
from lmstudio.text.reading.gathering import gather_rows, gather_text
from lmstudio.text.reading.library import Library, Skipped
from lmstudio.text.reading.selection import selected
from lmstudio.text.reading.sources import Entry, Source, TooLarge, Unreadable

_MOST_PREVIEWS = 20


def read_library(source: Source, options: TextOptions) -> Task[Library]:
    entries = []
    for entry in sources.list_entries(source, options.plain):
        entries.append(entry)
        yield Progress(tr("Finding files"))
    reader = _Reader(options)
    yield from reader.read_all(entries)
    if not reader.files:
        raise reader.failure()
    library = Library(source, tuple(reader.files), tuple(reader.skipped), tuple(reader.remarks()))
    return selected(library, options)


class _Reader:
    def __init__(self, options: TextOptions) -> None:
        self.options = options
        self.files: list[File] = []
        self.skipped: list[Skipped] = []
        self._first_failure: tuple[str, StudioError] | None = None
        self._expected = 0  # bytes in all files known so far; grows as they are unpacked
        self._done = 0
        self._previews = 0
        self._archive: tuple[int, int] | None = None  # the outermost: its size, `_expected` before

    def read_all(self, entries: list[Entry], depth: int = 0) -> Task[None]:
        entries = entries if self.options.plain else sources.without_extras(entries)
        self._expect(sum(entry.size for entry in entries if not entry.skipped))
        for entry in entries:
            if entry.skipped:
                self.skipped.append(Skipped(entry.name, entry.size, entry.skipped))
                continue
            try:
                yield from self._read(entry, depth)
            except Unreadable as error:
                if depth and isinstance(error, archives.ZipBomb):
                    raise
                self._fail(entry, error)
            except sources.READ_ERRORS as error:
                self._fail(entry, Unreadable(sources.read_failure(error)))

    def failure(self) -> StudioError:
        """Why there is no text. A file that failed is named before one that was skipped."""
        if not self.skipped:
            return StudioError(
                tr("There is no text to read."), tr("Choose a file that has some, or type some.")
            )
        first = self.skipped[0]
        name, error = self._first_failure or (first.name, StudioError(first.reason))
        others = len(self.skipped) - 1
        more = (
            tr("No other file there ({others:,}) could be read either.", others=others)
            if others
            else ""
        )
        cause = sentences(tr("Cannot read {name}.", name=name), error.cause, more)
        failure = StudioError(cause, error.remedy, **error.settings)
        failure.__cause__ = error
        return failure

    def remarks(self) -> Iterator[Remark]:
        """Those that concern no single file."""
        if (name := self.options.column) and not self._previews:
            yield Remark(
                tr("No file was read as a table, so the column “{name}” was not used.", name=name)
            )
        if count := sum(bool(each.readings) for each in self.skipped):
            yield Remark(
                tr(
                    "Files that are not counted until their encoding is chosen: {count:,}.",
                    count=count,
                )
            )

    def _fail(self, entry: Entry, error: Unreadable) -> None:
        self._first_failure = self._first_failure or (entry.name, error)
        readings = error.readings if isinstance(error, EncodingUnclear) else {}
        self.skipped.append(
            Skipped(entry.name, entry.size, f"{error.cause} {error.remedy}".strip(), readings)
        )

    def _expect(self, size: int) -> None:
        """Add bytes to the total, and check it against the limits."""
        self._expected += size
        if self._expected > sources.SIZE_LIMIT:
            raise TooLarge
        if self._archive:
            packed, before = self._archive
            archives.check_size(self._expected - before, packed)

    def _progress(self, entry: Entry, within: int = 0) -> Progress:
        return Progress(
            tr("Reading {name}", name=entry.name),
            min((self._done + within) / (self._expected or 1), 1),
        )

    def _read(self, entry: Entry, depth: int) -> Task[None]:
        data, sha256 = yield from self._load(entry)
        if not data:
            raise Unreadable(tr("It is empty."), tr("Choose a file with text in it."))
        if archives.is_archive(entry.name) and not entry.ending:
            yield from self._unpack(entry, data, depth)
            return
        options = replace(self.options, encoding=entry.encoding) if entry.encoding else self.options
        try:
            file = yield from self._file(entry, data, sha256, options)
        except Uninterpreted as doubt:
            file = yield from self._in_doubt(entry, data, sha256, options, doubt)
        self._previews += bool(file.preview)
        self.files.append(file if self._previews <= _MOST_PREVIEWS else replace(file, preview=None))

    def _in_doubt(
        self, entry: Entry, data: bytes, sha256: str, options: TextOptions, doubt: Uninterpreted
    ) -> Task[File]:
        """Where neither questions nor answers stand out as the text, both are."""
        if options.pairs is None and doubt.preview and doubt.preview.has_pairs:
            with suppress(Unreadable):
                file = yield from self._file(entry, data, sha256, replace(options, pairs=True))
                cause = tr("Its questions and its answers were both taken as the text.")
                said: Remark = ColumnTaken(cause, doubt.remedy, **doubt.settings)
                return replace(file, remarks=(*file.remarks, said))
        file = yield from self._file(entry, data, sha256, replace(options, plain=True))
        said = Remark(doubt.cause, doubt.remedy, **doubt.settings)  # without its traceback
        return replace(file, preview=doubt.preview, remarks=(*file.remarks, said))

    def _unpack(self, entry: Entry, data: bytes, depth: int) -> Task[None]:
        """Whatever is inside counts against the outermost archive, which is refused as a whole."""
        self._expected -= len(data)
        outer, before = self._archive, self._expected
        files, skipped = len(self.files), len(self.skipped)
        self._archive = outer or (len(data), before)
        try:
            inside = archives.unpack(entry.name, data, depth, self.options.plain)
            if entry.name.lower().endswith(".gz"):
                inside = [replace(each, folder=entry.folder) for each in inside]
            yield from self.read_all(inside, depth + 1)
        except archives.ZipBomb:
            del self.files[files:], self.skipped[skipped:]
            self._expected = before
            raise
        finally:
            self._archive = outer

    def _file(self, entry: Entry, data: bytes, sha256: str, options: TextOptions) -> Task[File]:
        found = extract(entry.name + entry.ending, data, options)
        if found.rows is None:
            gathering = gather_text(found.pieces, options.drops_boilerplate, found.remarks)
        else:
            gathering = gather_rows(found.rows)
        is_packed = found.encoding.isupper()  # as DOCX is: its text may be longer than the file
        counted, held = len(data), 0
        while True:
            try:
                held += next(gathering)
            except StopIteration as end:
                characters, blocks, rows = end.value
                break
            if is_packed and held > counted:
                self._expect(held - counted)
                counted = held
            yield self._progress(entry, held)
        self._done += counted
        about = (entry.name, len(data), sha256, found.encoding)
        said = (found.preview, tuple(found.remarks), found.is_conversation)
        folder = entry.folder or PurePosixPath(entry.name).parent.name
        file = File(*about, characters, blocks, rows, *said, folder, tuple(found.outline.marks))
        return replace(file, examples=tuple(found.examples))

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
