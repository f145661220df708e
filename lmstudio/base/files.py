"""Writing files so that a crash or a full disk never damages what was there."""

import codecs
import os
import platform
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec
import psutil

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr

T = TypeVar("T")

# How a report of ours is told from any other page.
REPORT_OPENING = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    '<meta name="generator" content="Language Model Studio">'
)
_DENIED_OR_SHARED = (5, 32)  # Windows' numbers for these errors
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4)  # seconds between attempts
_COMPUTER = f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"
_PARTIAL_NAME = re.compile(r"\.[0-9a-f]{12}(?:-([0-9a-f]{8})-(\d{1,9}))?\.partial")
_ABANDONED = 3600  # seconds without a write, where the writer is on another computer


class InUse(StudioError):
    """Another program has the file open, so trying later may work."""


def write_failure(path: Path, error: OSError) -> StudioError:
    return StudioError(
        tr(
            "Could not write {path}: {reason}. What was saved before is intact; free some space "
            "or choose another folder.",
            path=path,
            reason=error.strerror or error,
        )
    )


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's error into one that names `path` and the remedy."""
    try:
        yield
    except OSError as error:
        raise write_failure(path, error) from error


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        cause = tr("Cannot open {path}: {reason}.", path=path, reason=error.strerror)
        raise StudioError(cause, tr("Check the path.")) from error


def damaged(path: Path, detail: str) -> StudioError:
    return StudioError(
        tr(
            "{path} is damaged or was edited ({detail}). Restore it from a copy.",
            path=path,
            detail=detail.rstrip("."),
        )
    )


def move(source: Path, target: Path) -> None:
    """Windows refuses to rename while a scanner, a sync program or a reader has either open."""
    for pause in (*_PAUSES, None):
        try:
            source.replace(target)
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in _DENIED_OR_SHARED:
                raise
            if pause is None:
                raise InUse(
                    tr(
                        "Could not save {target}, which is open in another program or is "
                        "read-only.",
                        target=target,
                    ),
                    tr(
                        "What was saved before is intact. Close that program, or pause the "
                        "syncing of this folder."
                    ),
                ) from error
            time.sleep(pause)


def partial_in(folder: Path) -> Path:
    """A hidden name for what is being written. It says which process writes it, so that the
    next writer can clear what a killed one left."""
    with suppress(OSError):
        for other in folder.glob(".*.partial"):
            if _is_abandoned(other):
                shutil.rmtree(other) if other.is_dir() else other.unlink()
    return folder / f".{secrets.token_hex(6)}-{_COMPUTER}-{os.getpid()}.partial"


def _is_abandoned(path: Path) -> bool:
    if not (ours := _PARTIAL_NAME.fullmatch(path.name)):
        return False
    if ours[1] == _COMPUTER:
        return not psutil.pid_exists(int(ours[2]))
    return time.time() - path.stat().st_mtime > _ABANDONED


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and move into place only once all of it is on the disk."""
    partial = partial_in(path.parent)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(partial, path)
    except OSError as error:
        raise write_failure(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """As `replacing`, for a file or a folder that a library wants to write by its name."""
    room = partial_in(path.parent)
    new, old = room / "new", room / "old"
    try:
        room.mkdir()
        yield new
        if new.is_dir() and path.is_dir():  # a folder cannot be renamed over another
            move(path, old)
        move(new, path)
    except OSError as error:
        raise write_failure(path, error) from error
    finally:
        with suppress(OSError):
            if old.exists() and not path.exists():
                old.rename(path)
            shutil.rmtree(room)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def json_bytes(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def write_json(path: Path, value: object) -> None:
    write_bytes(path, json_bytes(value))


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
    except RecursionError:
        raise damaged(origin, tr("it is nested too deeply")) from None
    raise StudioError(
        tr(
            "{origin} was saved in a newer format ({found}; this version reads up to "
            "{newest_format}). Update Language Model Studio to open it.",
            origin=origin,
            found=found,
            newest_format=newest_format,
        )
    )
