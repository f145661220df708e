"""The files inside zip and gzip archives."""

import gzip
import io
import zipfile
from functools import partial
from pathlib import PurePosixPath

import chardet

from lmstudio.base.display import byte_size
from lmstudio.base.language import tr
from lmstudio.text.reading import sources
from lmstudio.text.reading.sources import (
    EPUB_MARK,
    Entry,
    Unreadable,
    natural,
    skip_reason,
    unpacked_epub,
)

_DEEPEST = 3
_SAFE_SIZE = 50_000_000  # bytes, however tightly they were packed
_MAX_RATIO = 200  # prose packs about 3 to 1, and the XML of a workbook up to 30
_UTF8_FLAG, _LOCKED_FLAG = 1 << 11, 1
# Without the flag, a name is in the code page of the computer that packed it.
_NAME_ENCODINGS = ("utf-8", "cp437", "cp850", "cp866", "gb18030", "big5", "cp932", "cp949")


class ZipBomb(Unreadable):
    """A small file that would fill the memory."""


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", ".gz"))


def check_size(unpacked: int, packed: int) -> None:
    if unpacked > sources.SIZE_LIMIT:
        raise sources.TooLarge
    if unpacked > max(_SAFE_SIZE, _MAX_RATIO * packed):
        raise ZipBomb(
            tr(
                "It unpacks to more than {harmless} and {tightest} times its size, which no real "
                "text does.",
                harmless=byte_size(_SAFE_SIZE),
                tightest=_MAX_RATIO,
            ),
            tr("If you trust it, unpack it or save it as plain text."),
        )


def unpack(name: str, data: bytes, depth: int, plain: bool) -> list[Entry]:
    if depth >= _DEEPEST:
        return [Entry(name, skipped=tr("Archives are nested too deeply. Unpack it first."))]
    if name.lower().endswith(".gz"):
        return [Entry(name[:-3], 0, lambda: gzip.open(io.BytesIO(data)))]  # type: ignore[arg-type, return-value]
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(sum(member.file_size for member in archive.infolist()), len(data))
    members = named_members([member for member in archive.infolist() if not member.is_dir()])
    marks = (path for path, _ in members if f"/{path}".endswith(f"/{EPUB_MARK}"))
    books = [] if plain else [path.removesuffix(EPUB_MARK) for path in marks]  # unpacked e-books
    entries = []
    for path, member in members:
        if not path.startswith(tuple(books)):
            reason = next(filter(None, map(skip_reason, PurePosixPath(path).parts)), "")
            if member.flag_bits & _LOCKED_FLAG:
                reason = tr("It is locked with a password. Unpack it first.")
            opener = partial(archive.open, member)
            entries.append(Entry(f"{name}/{path}", member.file_size, opener, reason))
    for book in books:
        parts = {
            path.removeprefix(book): (member.file_size, partial(archive.read, member))
            for path, member in members
            if path.startswith(book)
        }
        entries.append(unpacked_epub(f"{name}/{book}".rstrip("/"), parts))
    return sorted(entries, key=lambda entry: natural(entry.name))


def named_members(members: list[zipfile.ZipInfo]) -> list[tuple[str, zipfile.ZipInfo]]:
    """zipfile decodes a name without the UTF-8 flag as cp437, so its bytes can be had back."""
    raw = {
        member: member.filename.encode("cp437", "replace")
        for member in members
        if not member.flag_bits & _UTF8_FLAG and not member.filename.isascii()
    }
    encoding = chardet.detect(
        b"\n".join(raw.values()), include_encodings=_NAME_ENCODINGS, no_match_encoding="cp437"
    )["encoding"]
    names = {member: name.decode(encoding or "cp437", "replace") for member, name in raw.items()}
    return [(names.get(member, member.filename), member) for member in members]
