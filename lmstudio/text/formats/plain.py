"""Bytes to text."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import chardet

from lmstudio.base.errors import StudioError


class Unreadable(StudioError):
    """One file cannot be read. The rest of its folder still can."""


class Extracted(NamedTuple):
    encoding: str  # or the format, where that fixes the encoding
    pieces: Iterable[str]  # lazy, so that a large file is never one string


def read_text(data: bytes, encoding: str | None) -> Extracted:
    if encoding is None:
        encoding = chardet.detect(
            data,
            max_bytes=len(data),
            prefer_superset=True,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            exclude_encodings=["hz", "utf-7"],  # plain ASCII can look like either
        )["encoding"]
    if encoding is None:
        raise Unreadable("It does not hold text. If it should, choose its encoding (--encoding).")
    return Extracted(codecs.lookup(encoding).name, _decode(data, encoding))


def _decode(data: bytes, encoding: str) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(data), encoding)
    try:
        while piece := stream.read(1 << 16):
            yield piece
    except UnicodeError as error:
        raise Unreadable(
            f"It is not valid {encoding}. Choose another encoding (--encoding)."
        ) from error
