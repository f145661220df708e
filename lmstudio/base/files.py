"""Writing files so that a crash or a full disk never damages what was there."""

import codecs
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from lmstudio.base.errors import StudioError

T = TypeVar("T")

PARTIAL = ".partial"


def write_failure(path: Path, error: OSError) -> StudioError:
    return StudioError(
        f"Could not write {path}: {error.strerror or error}. What was saved before is intact; "
        "free some space or choose another folder."
    )


def damaged(path: Path, detail: str) -> StudioError:
    return StudioError(
        f"{path} is damaged or was edited ({detail.rstrip('.')}). Restore it from a copy."
    )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and move into place only once all of it is on the disk."""
    partial = path.parent / f".{secrets.token_hex(6)}{PARTIAL}"
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise write_failure(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def write_json(path: Path, value: object) -> None:
    write_bytes(path, msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")


class _Versioned(msgspec.Struct):
    format: int = 0


def parse_json(data: bytes | str, kind: type[T], origin: Path, newest_format: int = 0) -> T:
    """Check stored JSON against its type. The format number is read first: it explains the rest."""
    if isinstance(data, bytes):
        data = data.removeprefix(codecs.BOM_UTF8)  # as Notepad saves it
    try:
        found = msgspec.json.decode(data, type=_Versioned).format
        if found <= newest_format:
            return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError, StudioError) as error:
        raise damaged(origin, str(error)) from error
    raise StudioError(
        f"{origin} was saved in a newer format ({found}; this version reads up to "
        f"{newest_format}). Update Language Model Studio to open it."
    )
