"""Finding the files behind what the user chose: folders, archives, samples and pasted text."""

import io
import lzma
import mimetypes
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from lmstudio.base.display import byte_size
from lmstudio.base.errors import StudioError
from lmstudio.base.files import REPORT_OPENING
from lmstudio.base.language import mark, tr
from lmstudio.base.places import user_path
from lmstudio.text.reading import samples

SIZE_LIMIT = 1_200_000_000  # bytes, after unpacking
PASTED = mark("pasted text")
EPUB_MARK = "META-INF/container.xml"
READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError)
_OUR_OWN = (
    ".lmproject",
    ".lmexp",
    ".lmcorpus",
    ".lmtask",
    ".lmwork",
    ".safetensors",
    ".onnx",
    ".arpa",
    ".pt",
)
_SCRIPT_OPENING = "# Exported by Language Model Studio"
_EXPORTS = {  # a page that repeats the export for a browser, and the files with its text
    "Your archive.html": r"data/(?:tweets?|direct-messages(?:-group)?)(?:-part\d+)?\.js",  # X
    "chat.html": r"conversations(?:-\d+)?\.json",  # ChatGPT
}
_MEDIA = mimetypes.MimeTypes()  # Python's own table, the same on every system


class Unreadable(StudioError):
    """One file cannot be read. The rest of its folder still can."""


class TooLarge(StudioError):
    def __init__(self) -> None:
        super().__init__(
            tr(
                "This is more than the limit of {size_limit} of text, counted after unpacking.",
                size_limit=byte_size(SIZE_LIMIT),
            ),
            tr("Open fewer or smaller files."),
        )


@dataclass(frozen=True)
class Source:
    """What the user chose. A path is a file, a folder or `sample:NAME`."""

    paths: tuple[str, ...] = ()
    pasted: str = ""

    @classmethod
    def of(cls, *paths: str | os.PathLike[str]) -> "Source":
        """Paths become absolute, so that a run finds its corpus from any folder."""
        return cls(tuple(dict.fromkeys(_absolute(os.fspath(path)) for path in paths)))

    @property
    def name(self) -> str:
        if not self.paths:
            return tr(PASTED)
        first = printable(Path(self.paths[0].removeprefix(samples.PREFIX)).name)
        more = len(self.paths) - 1
        return tr("{first} and {more:,} more", first=first, more=more) if more else first


@dataclass(frozen=True)
class Entry:
    """A file that can be opened, or the reason why it is passed over."""

    name: str
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None
    skipped: str = ""
    encoding: str | None = None  # known for texts that the app itself supplies
    ending: str = ""  # of its format, where the name does not say
    folder: str = ""  # the name of the one that holds it


def printable(name: str) -> str:
    """A file name whose undecodable bytes can be shown and stored."""
    return name.encode(errors="replace").decode()


def list_entries(source: Source, plain: bool = False) -> Iterator[Entry]:
    """Every file of a source in a stable order, with archives still packed. With `plain`, an
    unpacked e-book is a folder like any other."""
    visited: set[Path] = set()
    for address in source.paths:
        if address.startswith(samples.PREFIX):
            yield from (_in_memory(*file) for file in samples.sample_files(address))
        elif os.path.exists(address):  # noqa: PTH110 (Path.exists raises on some bad names)
            yield from _walk(
                Path(address), printable(Path(address).name), visited, plain, chosen=True
            )
        else:
            raise StudioError(
                tr("There is no file or folder at {address}.", address=printable(address)),
                tr("Check the path."),
            )
    if source.pasted:
        yield _in_memory(PASTED, source.pasted.encode(errors="replace"))


def unpacked_epub(name: str, parts: Mapping[str, tuple[int, Callable[[], bytes]]]) -> Entry:
    """Apple Books keeps a book as a folder. Each of its `parts` has a size and can be read."""
    wanted = {path: part for path, part in sorted(parts.items()) if not _is_media(path)}

    def packed() -> IO[bytes]:
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as book:
            for path, (_, read) in wanted.items():
                book.writestr(zipfile.ZipInfo(path), read())  # undated, so that its hash is stable
        return io.BytesIO(data.getvalue())

    return Entry(name, sum(size for size, _ in wanted.values()), packed, ending=".epub")


def _absolute(address: str) -> str:
    if address.startswith(samples.PREFIX):
        return address
    if not address:
        raise StudioError(tr("A path is empty."), tr("Name a file, a folder or a sample."))
    return str(user_path(address))


def _in_memory(name: str, data: bytes) -> Entry:
    return Entry(name, len(data), partial(io.BytesIO, data), encoding="utf-8")


def natural(name: str) -> tuple[list[str], str]:
    """Sorts chapter 2 before chapter 10, in either letter case."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [part.zfill(20) if part.isascii() and part.isdigit() else part for part in parts], name


def without_extras(entries: list[Entry]) -> list[Entry]:
    """In a whole export, all but the files of posts and messages are passed over."""
    reason = tr("It is a part of an export that holds no posts or messages.")
    names = {entry.name for entry in entries}
    for sign, wanted in _EXPORTS.items():
        for folder in (
            name.removesuffix(sign) for name in names if f"/{name}".endswith(f"/{sign}")
        ):
            own = re.compile(re.escape(folder) + wanted)
            if any(map(own.fullmatch, names)):
                entries = [
                    replace(entry, skipped=reason)
                    if entry.name.startswith(folder) and not own.fullmatch(entry.name)
                    else entry
                    for entry in entries
                ]
    return entries


def skip_reason(name: str) -> str:
    if (name.startswith((".", "~$")) and name not in (".", "..")) or name == "__MACOSX":
        return tr("It is hidden.")
    if name.lower() in ("desktop.ini", "thumbs.db") or name.lower().endswith(_OUR_OWN):
        return tr("It holds settings or a model, not text.")
    return tr("It holds a picture, sound or video, not text.") if _is_media(name) else ""


def _is_media(name: str) -> bool:
    kind = _MEDIA.types_map[True].get(Path(name).suffix.lower(), "")
    return kind.startswith(("image/", "audio/", "video/"))


def _skip_reason_in_folder(path: Path) -> str:
    """For what is found inside a folder. What the user names outright is always tried."""
    if os.path.lexists(path / "run.json") and os.path.lexists(path / "best.safetensors"):
        return tr("It is a saved run.")
    if path.name.endswith("_files") and any(
        os.path.lexists(path.with_name(path.name.removesuffix("_files") + ending))
        for ending in (".html", ".htm")
    ):
        return tr("It holds the scripts and pictures of a saved web page.")
    if path.suffix.lower() in (".html", ".htm") and _opens_with(path, REPORT_OPENING):
        return tr("It is a report that this app wrote.")
    if path.suffix.lower() == ".py" and _opens_with(path, _SCRIPT_OPENING):
        return tr("It is a script that this app wrote.")
    return skip_reason(path.name)


def _opens_with(path: Path, opening: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return opening.encode() in file.read(len(opening) + 3)  # 3 for a byte-order mark


def _walk(
    path: Path, name: str, visited: set[Path], plain: bool, chosen: bool = False
) -> Iterator[Entry]:
    try:
        if not chosen and (reason := _skip_reason_in_folder(path)):
            yield Entry(name, skipped=reason)
        elif (real := path.resolve()) in visited:
            yield Entry(name, skipped=tr("It leads to something that is already listed."))
        elif path.is_dir() and not plain and (path / EPUB_MARK).is_file():
            visited.add(real)
            parts = {
                printable(part.relative_to(path).as_posix()): (part.stat().st_size, part.read_bytes)
                for part in path.rglob("[!.]*")
                if part.is_file()
            }
            yield replace(unpacked_epub(name, parts), folder=printable(path.parent.name))
        elif path.is_dir():
            visited.add(real)
            for child in sorted(path.iterdir(), key=lambda child: natural(child.name)):
                label = printable(child.name)
                yield from _walk(child, label if chosen else f"{name}/{label}", visited, plain)
        elif chosen or path.is_file():
            visited.add(real)
            folder = printable(path.parent.name)
            yield Entry(name, path.stat().st_size, lambda: path.open("rb"), folder=folder)
        else:
            yield Entry(name, skipped=tr("It is a broken link or not an ordinary file."))
    except (OSError, RuntimeError) as error:  # resolve() raises RuntimeError on a loop of links
        yield Entry(name, skipped=read_failure(error))


def read_failure(error: Exception) -> str:
    cause = getattr(error, "strerror", None) or error
    return tr(
        "It could not be read ({cause}). Check that it is complete and that you may open it.",
        cause=cause,
    )
