"""The file that a student hands in: the worksheet as they had it, answers, figures and models."""

import hashlib
import io
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from lmstudio.base.errors import StudioError
from lmstudio.base.files import json_bytes
from lmstudio.base.settings import half_width
from lmstudio.classroom.assignment import NAMING_OPTIONS, as_handed_out, digest, plain_sheet
from lmstudio.classroom.parcel import (
    read_label,
    read_member,
    reading,
    require_portable,
    write_parcel,
)
from lmstudio.classroom.records import Student
from lmstudio.lessons.answers import Answer
from lmstudio.lessons.worksheet import OWN, Question, Worksheet
from lmstudio.runs.saved import Run, SavedModel
from lmstudio.runs.sharing import shared_bytes
from lmstudio.runs.store.folder import RunFolder
from lmstudio.runs.store.manifest import Manifest
from lmstudio.runs.store.migrations import FORMAT, parse_stored
from lmstudio.runs.store.model_file import parse_model
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.archives import named_members
from lmstudio.text.reading.sources import Source, natural, printable

ENDING = ".lmwork"
Reader = Callable[[], bytes]


@dataclass(frozen=True)
class _Cover:
    student: str
    number: str = ""
    seed: int = 0
    written: str = ""  # ISO 8601, in UTC
    sheet: Worksheet | None = None
    answers: dict[str, Answer] = field(default_factory=dict)  # `run` names a part
    figures: tuple[str, ...] = ()  # the questions that have one
    # In place of a worksheet, format 2 had a title, one answer and one model with its settings.
    assignment: str = ""
    answer: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT


@dataclass(frozen=True, eq=False)
class Work:
    """Its figures and models are read when they are asked for, so one may be damaged alone."""

    file: str
    id: str  # the same for a student's work on an assignment, whatever its file is called
    cover: _Cover
    sheet: Worksheet
    read: Reader

    def part(self, name: str) -> bytes:
        return read_member(io.BytesIO(self.read()), name, Path(self.file))

    def figure(self, question: Question) -> bytes:
        return self.part(f"{question.id}.png") if question.id in self.cover.figures else b""

    def model(self, part: str) -> SavedModel:
        content = parse_model(self.part(part), Path(self.file))
        return SavedModel(content.model, replace(content.origin, name=self.cover.student))

    def run(self, part: str) -> Run | None:
        """The record of a model's training, if it came with one. It names no text."""
        try:
            stored = parse_stored(self.part(f"{part}.json"), Manifest, Path(self.file))
        except StudioError:
            return None
        return Run(RunFolder(Path(self.file)), stored)


def takes_a_run(sheet: Worksheet, question: Question) -> bool:
    """So does a number about the student's own run, if no question before it has asked for one."""
    is_about_one = question.model == OWN and sheet.run_question(question).id == question.id
    return question.kind == "run" or is_about_one


def write_work(
    path: Path,
    student: Student,
    sheet: Worksheet,
    answers: Mapping[str, Answer],
    models: Mapping[str, SavedModel],
) -> None:
    """`answers` and `models` go by the questions' ids. Only what a question asks for is sent."""
    name, sent, parts = printable(student.name.strip() or path.stem), {}, {}
    for question in sheet.questions:
        id, answer = question.id, answers.get(question.id, Answer())
        text = printable(answer.text) if question.kind in ("number", "text", "cell") else ""
        choice = answer.choice if question.kind == "choice" else None
        sent[id] = Answer(text, choice, f"{id}.model" * (id in models))
        if question.kind == "figure" and answer.figure:
            parts[f"{id}.png"] = answer.figure
        if saved := models.get(id):
            parts[f"{id}.model"] = shared_bytes(saved, name)
            if saved.run:
                parts[f"{id}.model.json"] = json_bytes(_without_texts(saved.run.manifest))
    figures = tuple(id for id in sent if f"{id}.png" in parts)
    number, now = printable(student.number.strip()), datetime.now(UTC).isoformat()
    cover = _Cover(name, number, student.seed, now, sheet.without_keys(), sent, figures)
    write_parcel(path, cover, parts)


def _without_texts(manifest: Manifest) -> Manifest:
    """The settings and the curves, with no path, name or passage of the student's files."""
    text, result = manifest.corpus, manifest.result
    options = {n: value for n, value in vars(text.options).items() if n not in NAMING_OPTIONS}
    text = replace(text, source=Source(), valid_source=text.valid_source and Source())
    text = replace(text, options=TextOptions(**options), files=(), valid_files=(), zipf=())
    text, result = (
        replace(text, excerpt="", watched=()),
        result and replace(result, impossible=None),
    )
    bare = replace(manifest, name="", start=None, started_from=None, moments=())
    return replace(bare, corpus=text, result=result)


def open_work(file: str, read: Reader) -> Work:
    cover = read_label(io.BytesIO(data := read()), _Cover, Path(file))
    if not (sheet := cover.sheet):
        sheet = as_handed_out(plain_sheet(cover.assignment))
        cover = replace(
            cover, answers={"model": Answer(run="model"), "answer": Answer(cover.answer)}
        )
    name, number = (
        "".join(half_width(s).casefold().split()) for s in (cover.student, cover.number)
    )
    who = number or cover.seed or hashlib.sha256(data).hexdigest()
    return Work(file, "s" + digest(sheet.id, name, who), cover, sheet.without_keys(), read)


def holds_work(path: str) -> bool:
    """Whether this is handed-in work, or a folder or zip with some, as a course site gives it."""
    try:
        return next(files_of_work(Path(path)), None) is not None
    except StudioError:
        return False


def files_of_work(path: Path) -> Iterator[tuple[str, Reader]]:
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
