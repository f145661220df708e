"""What a teacher hands out: a worksheet without its keys, a text, settings and perhaps a model."""

import hashlib
import io
import re
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from lmstudio.base.files import write_bytes, writing
from lmstudio.base.language import tr
from lmstudio.base.places import home, is_address
from lmstudio.base.settings import describe, require_known
from lmstudio.base.tasks import Progress, Task
from lmstudio.classroom.parcel import broken, read_label, read_parts, write_parcel
from lmstudio.classroom.texts import described, packed
from lmstudio.lessons.reading import as_data, read_worksheet, require_sound
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import Question, Step, Worksheet
from lmstudio.runs.experiment import Experiment, read_options
from lmstudio.runs.saved import open_model
from lmstudio.runs.sharing import shared_bytes, shown_name
from lmstudio.runs.store import model_file
from lmstudio.runs.store.migrations import FORMAT, experiment_from_2
from lmstudio.runs.texts import read_to_train
from lmstudio.text.options import COLUMNS, TextOptions
from lmstudio.text.reading.library import Library
from lmstudio.text.reading.samples import PREFIX
from lmstudio.text.reading.selection import selected_alike
from lmstudio.text.reading.sources import PASTED, Source, printable
from lmstudio.training.settings import TrainSettings

ENDING = ".lmtask"
# The options that name a column, a person or a file, and mean nothing without the original files.
NAMING_OPTIONS = {*COLUMNS, "question", "answer", "reply_as", "about", "edits", "where"}
_PLAIN = "plain"


@dataclass(frozen=True)
class _Item:
    """A text or a model: a part of the parcel, what every copy of the app can find, or both."""

    file: str = ""  # the name that its part is saved under
    addresses: tuple[str, ...] = ()  # samples, or a published model
    pasted: str = ""


@dataclass(frozen=True)
class _Label:
    title: str
    items: dict[str, _Item]  # text, and perhaps valid, start and model
    sheet: dict[str, Any] | None = None
    instructions: str = ""  # which format 2 had in place of a worksheet
    settings: dict[str, Any] = field(default_factory=dict)  # as in an experiment file
    format: int = FORMAT


def is_assignment(path: str) -> bool:
    return path.lower().endswith(ENDING)


def plain_sheet(title: str, instructions: str = "") -> Worksheet:
    """For an assignment that is one instruction: it asks for a model and a few sentences."""
    model = Question("model", "run", tr("Your model"), 50)
    answer = Question("answer", "text", tr("Your answer"), 50)
    step = Step("task", text=printable(instructions), questions=(model, answer))
    return Worksheet(_PLAIN, printable(title), (step,))


def is_plain(sheet: Worksheet) -> bool:
    return sheet.id.partition(".")[0] == _PLAIN


def as_handed_out(sheet: Worksheet) -> Worksheet:
    """Under another title it is another assignment, with answers and marks of its own."""
    return sheet.but(id=f"{sheet.id.partition('.')[0][:50]}.{digest(sheet.title.strip())}")


def teachers_copy(sheet: Worksheet) -> Path:
    """In the data folder, under an ending that nobody would take for the file to hand out."""
    return home() / "assignments" / "keys" / f"{digest(sheet.id)}.keys"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:10]


def describe_assignment(experiment: Experiment) -> Task[str]:
    """What its file will hold of the texts, a line to a file, and of the settings."""
    lines, options = list[str](), experiment.options
    for source in filter(None, (experiment.source, experiment.valid)):
        lines += _samples(source)
        own = yield from _own_files(source, experiment)
        lines += [described(own, number, bool(options.group)) for number in range(len(own.files))]
    declared = describe(TextOptions) | describe(TrainSettings)
    for name, value in _settings(experiment).items():
        if value is not None:
            what = declared[name].shown(value)
            lines.append(tr("{name}: {what}.", name=declared[name].label, what=what))
    return "\n".join(lines)


def write_assignment(path: Path, assignment: Material) -> Task[None]:
    """It holds the texts as they are read, and names no path of the teacher's computer. The keys
    never go in it: they stay in the teacher's copy."""
    experiment, sheet, parts = assignment.experiment, as_handed_out(assignment.sheet), {}
    assert experiment
    require_sound(sheet)
    yield Progress(tr("Writing {name}", name=path.name))
    for role, source in (("text", experiment.source), ("valid", experiment.valid)):
        if source:
            parts[role] = yield from _pack_text(source, experiment)
    for role, address in (("start", experiment.start), ("model", assignment.model)):
        if address:
            parts[role] = _pack_model(address)
    items = {role: item for role, (item, _) in parts.items()}
    files = {role: data for role, (item, data) in parts.items() if item.file}
    label = _Label(sheet.title, items, as_data(sheet.without_keys()), "", _settings(experiment))
    write_parcel(path, label, files)
    with writing(copy := teachers_copy(sheet)):
        copy.parent.mkdir(parents=True, exist_ok=True)
    write_parcel(copy, replace(label, sheet=as_data(sheet)), files)


def open_assignment(path: Path) -> Material:
    """Its files are put in a folder of their own in the data folder, so that runs can resume."""
    # There were no assignments in format 1, so nothing leads from it.
    label = read_label(path, _Label, path, lambda _: None, experiment_from_2)
    parts = read_parts(path, path)
    require_known(label.settings, TextOptions, TrainSettings)
    places: dict[str, tuple[str, ...]] = {}
    for role in ("text", "valid", "start", "model"):
        item, is_text = label.items.get(role, _Item()), role in ("text", "valid")
        public = all(a.startswith(PREFIX) if is_text else is_address(a) for a in item.addresses)
        if not public or (item.file and role not in parts):
            raise broken(path)
        places[role] = item.addresses
        if item.file:
            name = harmless(item.file) + ("" if is_text else model_file.ENDING)
            if not is_text:
                model_file.parse_model(parts[role], path)
            places[role] += (str(_keep(parts[role], name)),)
    text, valid = (
        Source(places[role], label.items[role].pasted) if role in label.items else None
        for role in ("text", "valid")
    )
    if not text:
        raise broken(path)
    start, model = (next(iter(places[role]), None) for role in ("start", "model"))
    experiment = Experiment(text, *read_options(label.settings), valid, "", start)
    if label.sheet is not None:
        return Material(read_worksheet(label.sheet), experiment, model)
    return Material(as_handed_out(plain_sheet(label.title, label.instructions)), experiment, model)


def _settings(experiment: Experiment) -> dict[str, Any]:
    """The columns and the documents have been picked out, and the text is now in UTF-8."""
    is_whole = any(map(_samples, filter(None, (experiment.source, experiment.valid))))
    used = NAMING_OPTIONS - {"where"} if is_whole else NAMING_OPTIONS
    values = {name: value for name, value in experiment.values().items() if name not in used}
    return values | {"encoding": "utf-8"} if "encoding" in values else values


def _samples(source: Source) -> tuple[str, ...]:
    return tuple(path for path in source.paths if path.startswith(PREFIX))


def _own_files(source: Source, experiment: Experiment) -> Task[Library]:
    own = Source(tuple(path for path in source.paths if not path.startswith(PREFIX)), source.pasted)
    if own == Source():
        return Library(own, (), ())
    if source is experiment.source:
        return (yield from read_to_train(own, experiment.options))[0]
    library, _ = yield from read_to_train(own, experiment.options.unselected())
    return selected_alike(library, experiment.options)


def _pack_text(source: Source, experiment: Experiment) -> Task[tuple[_Item, bytes]]:
    """Several files become one zip, which the app reads as it stands."""
    files: dict[str, bytes] = {}
    own = yield from _own_files(source, experiment)
    for number, file in enumerate(own.files):
        name, data = packed(own, number, bool(experiment.options.group))
        files[f"{len(files) + 1}/{name}" if name in files else name] = data
        yield Progress(tr("Writing {name}", name=file.name))
    pasted = files.pop(PASTED).decode() if source.pasted and PASTED in files else ""
    name, data = next(iter(files.items()), ("", b""))
    if len(files) > 1:
        with zipfile.ZipFile(bundle := io.BytesIO(), "w") as archive:
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(name), data)
        name, data = f"{source.name}.zip", bundle.getvalue()
    return _Item(name, _samples(source), pasted), data


def _pack_model(address: str) -> tuple[_Item, bytes]:
    if is_address(address):
        return _Item(addresses=(address,)), b""
    saved = open_model(Path(address))
    return _Item(name := shown_name(saved)), shared_bytes(saved, name)


def harmless(name: str) -> str:
    """A name that is one ordinary file on every system."""
    last = PurePosixPath(name.replace("\\", "/")).name
    last = re.sub(r'[\x00-\x1f<>:"|?*]', "_", last)[-60:].strip(" .") or "text"
    device = re.match(r"(con|prn|aux|nul|com.|lpt.|conin\$|conout\$) *(\.|$)", last, re.IGNORECASE)
    return "_" * bool(device) + last


def _keep(data: bytes, name: str) -> Path:
    path = home() / "assignments" / hashlib.sha256(data).hexdigest()[:16] / name
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, data)
    return path
