"""A project that carries its texts and models is a zip of them, with the project as its label."""

import hashlib
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

import msgspec

from lmstudio.base.errors import StudioError
from lmstudio.base.files import move, partial_in, write_bytes
from lmstudio.base.hub import is_pretrained
from lmstudio.base.language import tr
from lmstudio.base.places import home
from lmstudio.base.tasks import finish
from lmstudio.classroom.parcel import LABEL, opened, require_portable, write_parcel
from lmstudio.project.file import as_json, read_project, shareable, write_project
from lmstudio.project.project import Project
from lmstudio.runs.store.folder import RunFolder
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.files import read_library
from lmstudio.text.reading.sources import Source, list_entries, printable


def carried(project: Project) -> list[Path]:
    """Its texts, its models, and the texts of their runs. Samples and pretrained models can be
    had on any computer, so they stay behind."""
    addresses = [*project.texts(), *project.models()]
    for model in project.models():
        with suppress(StudioError):  # it is no run
            corpus = RunFolder(Path(model)).read_manifest().corpus
            learnt = (*corpus.source.paths, *(corpus.valid_source or Source()).paths)
            addresses += filter(os.path.exists, learnt)
    paths = map(Path, dict.fromkeys(addresses))
    return [path for path in paths if path.is_absolute() and not is_pretrained(path)]


def save_project(path: Path, project: Project) -> None:
    if not project.carries:
        return write_project(path, project)
    places = {each: f"{n}/{printable(each.name)}" for n, each in enumerate(carried(project), 1)}
    if lost := [each for each in places if not each.exists()]:  # the file may be its last copy
        cause = tr("{path} is no longer there, so it cannot be included.", path=lost[0])
        raise StudioError(cause, tr("Nothing was replaced. Open the saved file to get its copy."))

    def inside(address: str) -> str:
        is_own = Path(address).is_absolute()
        return places.get(Path(address), Path(address).name) if is_own else address

    parts, size = dict[str, bytes](), 0
    for original, place in places.items():
        for name, data in _contents(original, project.text, inside):
            require_portable(size := size + len(data), path)
            parts[f"{place}/{name}" if name else place] = data
    label = replace(shareable(project), checksum="", work=())  # the text is as it is now
    return write_parcel(path, as_json(label, inside), parts)


def open_project(path: Path) -> Project:
    """What it carries is unpacked into the data directory, where its runs can go on."""
    if not zipfile.is_zipfile(path):
        return read_project(path)
    with opened(path, path) as archive, path.open("rb") as file:
        require_portable(sum(member.file_size for member in archive.infolist()), path)
        folder = home() / "carried" / hashlib.file_digest(file, "sha256").hexdigest()[:16]
        if not folder.exists():
            staging = partial_in(folder.parent)
            try:
                archive.extractall(staging)  # which keeps every name inside that folder
                for run in staging.glob("*/*/run.json"):
                    write_bytes(run, _with_paths(run, lambda address: _within(folder, address)))
                move(staging, folder)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    return read_project(folder / LABEL)


def _contents(
    path: Path, options: TextOptions, inside: Callable[[str], str]
) -> Iterator[tuple[str, bytes]]:
    """A file whole, a run with its checkpoints, and of any other folder what is read as text."""
    if path.is_file():
        yield "", path.read_bytes()
    elif (manifest := RunFolder(path).manifest_path).is_file():
        for file in (*path.glob("*.json"), *path.glob("*.safetensors")):
            yield file.name, _with_paths(file, inside) if file == manifest else file.read_bytes()
    else:
        files = finish(read_library(Source.of(path), options.unselected())).files
        read = {str(part) for f in files for part in (f.name, *PurePosixPath(f.name).parents)}
        for entry in list_entries(Source.of(path)):
            if entry.open and entry.name in read:  # or it is an archive of what is read
                with entry.open() as data:
                    yield entry.name, data.read()


def _with_paths(manifest: Path, change: Callable[[str], str]) -> bytes:
    stored = msgspec.json.decode(manifest.read_bytes())
    for source in filter(None, map(stored["corpus"].get, ("source", "valid_source"))):
        source["paths"] = list(map(change, source["paths"]))
    stored["start"] = stored.get("start") and change(stored["start"])
    return msgspec.json.encode(stored)


def _within(folder: Path, address: str) -> str:
    return str(folder / address) if address.partition("/")[0].isdigit() else address
