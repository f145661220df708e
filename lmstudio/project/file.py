"""A project on the disk. An .lmexp and an .lmcorpus are projects with fewer parts filled in."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from lmstudio.base.errors import StudioError
from lmstudio.base.files import damaged, read_file, write_json
from lmstudio.base.language import tr
from lmstudio.base.settings import Settings, describe, require_known
from lmstudio.project.project import Project
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.store import migrations
from lmstudio.runs.store.migrations import FORMAT, Stored, parse_stored
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.study import Study
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats.plain import read_text
from lmstudio.text.reading.portable import found_address, stored_address
from lmstudio.training.settings import TrainSettings

PROJECT, EXPERIMENT, STUDY = ".lmproject", ".lmexp", ".lmcorpus"
# These share one table, `settings`, in which they are named as in the Python API.
_GROUPS: dict[str, Any] = {"text": TextOptions, "training": TrainSettings, "stats": StatsOptions}
_PRIVATE = 0xF0000 - 0xD800  # moves a surrogate to a character for private use
_SURROGATES, _STAND_INS = re.compile("[\ud800-\udfff]"), re.compile("[\U000f0000-\U000f07ff]")


def ending_of(path: str | Path) -> str:
    """One of the three, or nothing."""
    ending = Path(path).suffix.lower()
    return ending if ending in (PROJECT, EXPERIMENT, STUDY) else ""


def as_json(project: Project, change_path: Callable[[str], str] = str) -> Stored:
    """Only what differs from a new project, so that the file can be read and edited."""
    project, new = project.with_paths(change_path), Project()
    settings = project.values() | project.stats.changed()
    stored: Stored = {"format": FORMAT, "source": project.source, "settings": settings}
    for name in (field.name for field in fields(Project)):
        value = getattr(project, name)
        if name not in (*_GROUPS, "insisted") and value != getattr(new, name):
            stored[name] = value.changed() if isinstance(value, Settings) else value
    # JSON cannot hold the stray bytes of a file name in another encoding.
    text = json.dumps(msgspec.to_builtins(stored), ensure_ascii=False)
    return dict(json.loads(_SURROGATES.sub(lambda found: chr(ord(found[0]) + _PRIVATE), text)))


def shareable(project: Project) -> Project:
    """Without what is only this window's, or was typed and then cancelled."""
    return replace(project, saved=None, unsent={})


def work_digest(project: Project) -> str:
    """The same for two projects that differ only in what is on show."""
    typed = {name: value for name, value in project.views.items() if not name.endswith(".view")}
    work = replace(project, views=typed, checksum="", saved=None)
    return hashlib.sha256(msgspec.json.encode(as_json(work), order="sorted")).hexdigest()


def write_project(path: Path, project: Project) -> None:
    """It names no path of this computer, so it can be handed out with its folder."""
    write_json(path, as_json(shareable(project), partial(stored_address, file=path)))


def write_experiment(path: Path, experiment: Experiment) -> None:
    write_project(path, Project(stats=StatsOptions()).with_experiment(experiment))


def write_study(path: Path, study: Study) -> None:
    if ending_of(path) != STUDY:
        raise StudioError(
            tr("{name} would not open as a saved corpus.", name=path.name),
            tr("End it in {ending}.", ending=STUDY),
        )
    asked = Project(study.source, text=study.text, stats=study.options, queries=study.queries)
    write_project(path, replace(asked, reference=study.reference, unknown=study.unknown))


def read_project(path: Path) -> Project:
    text = "".join(read_text(read_file(path), None).pieces)  # it may have been edited by hand
    from_1 = migrations.experiment_from_1 if ending_of(path) == EXPERIMENT else lambda _: None
    stored = parse_stored(text, Stored, path, from_1, migrations.experiment_from_2)
    if ending_of(path) == STUDY:  # its text options are those for counting
        stored["counting"] = stored.get("settings", {})
    known = {"format", "settings", *(field.name for field in fields(Project))}
    if ending_of(path) == PROJECT and (unknown := sorted(stored.keys() - known)):
        raise damaged(path, tr("There is no option “{name}”.", name=unknown[0]))
    try:
        project = _from_json(stored)
    except (msgspec.ValidationError, AttributeError, TypeError, KeyError) as error:
        raise damaged(path, str(error)) from error
    except StudioError as error:
        cause = tr("Cannot open {path}. {cause}", path=path, cause=error.cause)
        raise StudioError(cause, error.remedy) from error
    as_named = project.with_paths(partial(_STAND_INS.sub, lambda at: chr(ord(at[0]) - _PRIVATE)))
    return as_named.with_paths(partial(found_address, file=path))


def _from_json(stored: Stored) -> Project:
    settings: dict[str, Any] = stored.get("settings", {})
    require_known(settings, *_GROUPS.values())
    groups = {name: group.pick(settings) for name, group in _GROUPS.items()}
    insisted = settings.keys() & describe(TextOptions).keys() - groups["text"].changed().keys()
    project = msgspec.convert(stored | {"source": stored["source"]}, Project)  # it must name one
    return replace(project, insisted=tuple(sorted(insisted)), **groups)
