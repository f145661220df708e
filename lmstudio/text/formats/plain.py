"""Bytes to text."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import chardet

from lmstudio.base.errors import StudioError

_EVIDENCE = 8 << 20  # bytes; chardet holds the interpreter, and so the window, while it reads


class Unreadable(StudioError):
    """One file cannot be read. The rest of its folder still can."""


class Extracted(NamedTuple):
    encoding: str  # or the format, where that fixes the encoding
    pieces: Iterable[str]  # lazy, so that a large file is never one string


def read_text(data: bytes, encoding: str | None) -> Extracted:
    if encoding is None:
        eras = chardet.EncodingEra
        encoding = chardet.detect(
            _evidence(data),
            max_bytes=_EVIDENCE,
            prefer_superset=False,
            # A few words are too little evidence for an old Mac or DOS encoding.
            encoding_era=eras.ALL if len(data) > 100 else eras.MODERN_WEB,
            exclude_encodings=["hz", "utf-7"],  # plain ASCII can look like either
        )["encoding"]
    if encoding is None:
        raise Unreadable(
            "It does not hold text. If it should, give it the right ending or choose its "
            "encoding (--encoding)."
        )
    return Extracted(codecs.lookup(encoding).name, _decode(data, encoding))


def refuse_format(data: bytes, encoding: str | None) -> Extracted:
    raise Unreadable("This format is not read. Save it as plain text, DOCX, EPUB or PDF.")


def refuse_archive(data: bytes, encoding: str | None) -> Extracted:
    raise Unreadable("Only zip and gzip archives are read. Unpack it first.")


def _evidence(data: bytes) -> bytes:
    """The first block that can tell one encoding from another."""
    blocks = (data[at : at + _EVIDENCE] for at in range(0, len(data), _EVIDENCE))
    return next((block for block in blocks if not block.isascii()), data)


def _decode(data: bytes, encoding: str) -> Iterator[str]:
    """A stray byte among many good ones is damage, and becomes �. More is the wrong encoding."""
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace")
    refusal = Unreadable(f"It is not valid {encoding}. Choose another encoding (--encoding).")
    bad = beyond_ascii = 0
    try:
        while piece := stream.read(1 << 16):
            bad += piece.count("�")
            beyond_ascii += len(piece) - len(piece.encode("ascii", "ignore"))
            yield piece
    except UnicodeError as error:  # UTF-16 without its byte-order mark
        raise refusal from error
    if bad and bad > 0.02 * beyond_ascii + data.count("�".encode()):
        raise refusal
