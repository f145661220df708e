"""What a student hands in, and a whole class's work scored on the teacher's text."""

import hashlib
import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.classroom.parcel import (
    read_label,
    read_member,
    read_parts,
    reading,
    require_portable,
    write_parcel,
)
from lmstudio.classroom.texts import packed
from lmstudio.runs.leaderboard import Leaderboard, Standing, ranked, standing_of, unscored
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.sharing import shared_bytes
from lmstudio.runs.store.migrations import FORMAT
from lmstudio.runs.store.model_file import parse_model
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.archives import named_members
from lmstudio.text.reading.files import read_library
from lmstudio.text.reading.library import Library
from lmstudio.text.reading.sources import Source, natural, printable

ENDING = ".lmwork"


@dataclass(frozen=True)
class Cover:
    student: str
    answer: str = ""
    assignment: str = ""  # its title
    settings: dict[str, str] = field(default_factory=dict)  # of the run, to show
    format: int = FORMAT


@dataclass(frozen=True, eq=False)
class Marked:
    file: str
    cover: Cover
    standing: Standing | StudioError  # or why the model cannot be scored
    twins: list[str] = field(default_factory=list)  # other files that hold the same weights

    def summary(self) -> dict[str, Any]:
        cover, standing = self.cover, self.standing
        if isinstance(standing, Standing):
            own = standing.summary()
        else:
            own = unscored(cover.student, standing)
        own["notes"] += [tr("the same weights as {student}", student=s) for s in self.twins[:1]]
        answers = [cover.answer] if cover.answer else []
        return own | {"answers": answers, "file": self.file, "settings": cover.settings}


@dataclass(frozen=True, eq=False)
class Marks:
    board: Leaderboard
    places: list[tuple[int | None, Marked]]  # best first, and then those without a place
    refused: list[tuple[str, StudioError]]  # files of which not even the cover can be read

    def summary(self) -> dict[str, Any]:
        """What `mark --json` prints."""
        return {
            "students": [{"rank": place} | marked.summary() for place, marked in self.places],
            "refused": [{"file": name, "cause": str(error)} for name, error in self.refused],
            "explanation": self.board.explanation,
        }


def write_work(path: Path, saved: SavedModel, cover: Cover) -> None:
    used = saved.run.manifest.plan.used_settings() if saved.run else {}
    cover = Cover(
        printable(cover.student.strip() or path.stem),
        printable(cover.answer),
        cover.assignment,
        {name: str(value) for name, value in used.items()},
    )
    write_parcel(path, cover, {"model": shared_bytes(saved, cover.student)})


def holds_work(path: str) -> bool:
    """Whether this is handed-in work, or a folder or zip with some, as a course site gives it."""
    try:
        return next(_found(Path(path)), None) is not None
    except StudioError:
        return False


def mark_on(
    paths: Sequence[str], source: Source, options: TextOptions
) -> Task[tuple[Marks, Library]]:
    """`mark_work` on a text that has yet to be read. It is a mistake if there is no work at all."""
    library = yield from read_library(source, options)
    marks = yield from mark_work(paths, library)
    if not marks.places and marks.refused:
        raise marks.refused[0][1]
    return marks, library


def mark_work(paths: Sequence[str], library: Library) -> Task[Marks]:
    """No figure in a file is trusted: each model reads `library`. A bad file stops no other."""
    found: list[tuple[str, Callable[[], bytes]]] = []
    refused = []
    for path in map(Path, paths):
        try:
            if not (here := list(_found(path))):
                cause = tr("There is no handed-in work at {path}.", path=printable(str(path)))
                raise StudioError(cause, tr("Name .lmwork files, their folder or a zip of them."))
            found += here
        except StudioError as error:
            refused.append((printable(path.name), error))
    files = range(len(library.files))
    forms = (packed(library, number, groups)[1] for number in files for groups in (False, True))
    handed_out = {hashlib.sha256(data).hexdigest() for data in forms}  # as a student would have it
    scored, failed = dict[SavedModel, Marked](), list[Marked]()
    by_weights = defaultdict[bytes, list[Marked]](list)
    for number, (name, read) in enumerate(found):
        yield Progress(tr("Scoring {name}", name=name), number / len(found))
        try:
            parcel = io.BytesIO(read())
            cover = read_label(parcel, Cover, Path(name))
        except StudioError as error:
            refused.append((name, error))
            continue
        try:
            content = parse_model(read_parts(parcel, Path(name)).get("model", b""), Path(name))
            saved = SavedModel(content.model, replace(content.origin, name=cover.student))
            standing = yield from standing_of(saved, library)
        except StudioError as error:
            failed.append(Marked(name, cover, error))
            continue
        if not standing.seen and handed_out.intersection(saved.origin.hashes):
            standing = replace(standing, seen=tr("trained on this text"))
        scored[saved] = own = Marked(name, cover, standing)
        alike = by_weights[_fingerprint(saved)]
        # Count models of one text are equal without any copying, so only networks are compared.
        for other in alike if saved.model.architecture.trainable else ():
            other.twins.append(name)
            own.twins.append(other.file)
        alike.append(own)
    board = ranked([cast(Standing, each.standing) for each in scored.values()])
    places = [(place, replace(scored[s.saved], standing=s)) for place, s in board.places]
    return Marks(board, places + [(None, each) for each in failed], refused)


def _found(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    with reading(path):
        if _is_work(path.name):
            yield (name := printable(path.name)), partial(_read_file, path, name)
        elif path.is_dir():  # a course site makes a folder for each student, and no deeper
            files = [*path.glob("*"), *path.glob("[!.]*/*")]
            for file in sorted(files, key=lambda file: natural(str(file))):
                if _is_work(file.name):
                    name = printable(file.relative_to(path).as_posix())
                    yield name, partial(_read_file, file, name)
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                members = named_members(archive.infolist())
            for name, member in sorted(members, key=lambda pair: natural(pair[0])):
                if _is_work(Path(name).name):
                    yield name, partial(read_member, path, member.filename, Path(name))


def _is_work(name: str) -> bool:
    return name.lower().endswith(ENDING) and not name.startswith("._")  # a Mac's by-product


def _read_file(path: Path, name: str) -> bytes:
    with reading(Path(name)):
        require_portable(path.stat().st_size, Path(path.name))
        return path.read_bytes()


def _fingerprint(saved: SavedModel) -> bytes:
    digest = hashlib.sha256()
    for _, array in sorted(saved.model.weights.items()):
        digest.update(array.tobytes())
    return digest.digest()
