"""A zip with one JSON label and a few parts. Parts are read by our names, and never extracted."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, TypeVar

import msgspec

from lmstudio.base.display import byte_size
from lmstudio.base.errors import StudioError
from lmstudio.base.files import replacing
from lmstudio.base.language import tr
from lmstudio.runs.migrations import parse_stored
from lmstudio.text.sources import READ_ERRORS

T = TypeVar("T")

LARGEST = 500_000_000  # bytes, after unpacking
_LABEL = "about.json"


def write_parcel(path: Path, label: object, parts: Mapping[str, bytes]) -> None:
    contents = {_LABEL: msgspec.json.format(msgspec.json.encode(label), indent=1), **parts}
    require_portable(sum(map(len, contents.values())), path)
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(name, data, compresslevel=1)


def read_parcel(file: Path | IO[bytes], kind: type[T], shown: Path) -> tuple[T, dict[str, bytes]]:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            require_portable(sum(member.file_size for member in members), shown)
            parts = {m.filename: archive.open(m).read(m.file_size) for m in members}
        label = parts.pop(_LABEL)
    except (*READ_ERRORS, KeyError, ValueError) as error:
        raise broken(shown) from error
    return parse_stored(label, kind, shown), parts


def broken(path: Path) -> StudioError:
    cause = tr("{path} is missing, cut off, damaged or not a file of this kind.", path=path)
    return StudioError(cause, tr("Ask for it again."))


def require_portable(size: int, path: Path) -> None:
    if size > LARGEST:
        cause = tr(
            "The contents of {path} come to more than the limit of {largest}.",
            path=path,
            largest=byte_size(LARGEST),
        )
        raise StudioError(cause, tr("Use less text or a smaller model."))
