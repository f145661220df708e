"""Naming texts in a saved file, so that its folder can be moved or handed out."""

import os
from pathlib import Path

from lmstudio.text import samples
from lmstudio.text.sources import Source


def as_stored(source: Source, file: Path) -> Source:
    """Texts beside or below the file are named relative to it."""
    folder = file.absolute().parent

    def portable(address: str) -> str:
        path = Path(address)
        return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else address

    return Source(tuple(map(portable, source.paths)), source.pasted)


def as_found(source: Source, file: Path) -> Source:
    """A text that is no longer where it was is looked for beside the file."""

    def local(address: str) -> str:
        if address.startswith(samples.PREFIX):
            return address
        places = (file.parent / address, file.parent / address.replace("\\", "/").split("/")[-1])
        return str(next(filter(os.path.lexists, places), places[0]).absolute())

    return Source(tuple(map(local, source.paths)), source.pasted)
