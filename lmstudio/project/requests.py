"""What a command or the window asks for. A saved project may stand in place of the text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.hub import is_pretrained
from lmstudio.base.language import tr
from lmstudio.base.settings import describe
from lmstudio.base.tasks import finish
from lmstudio.models.families import FINE_TUNED
from lmstudio.project.carrying import open_project
from lmstudio.project.file import ending_of
from lmstudio.project.project import Project
from lmstudio.runs.experiment import Experiment, read_options
from lmstudio.runs.saved import open_model
from lmstudio.runs.texts import options_for
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.study import Study
from lmstudio.text.options import COLUMNS, PAIRING, TextOptions
from lmstudio.text.reading.files import read_library
from lmstudio.text.reading.sources import Source, printable
from lmstudio.training.settings import BUDGETS


def requested(
    source: Source,
    values: Mapping[str, Any],
    valid: Source | None = None,
    name: str = "",
    start: str | None = None,
) -> Experiment:
    """A run. What is given beside a saved project wins over it."""
    given = values
    if saved := _saved(source):
        replaced = dict.fromkeys(BUDGETS) if values.keys() & BUDGETS else {}
        replaced |= {"plain": False} if values.keys() & COLUMNS else {}
        replaced |= dict.fromkeys(PAIRING) if values.get("column") or values.get("plain") else {}
        replaced |= {"column": None, "plain": False} if values.keys() & PAIRING else {}
        replaced |= {"lines": None} if values.get("shuffle") else {}
        replaced |= {"shuffle": None} if values.get("lines") is False else {}
        source, values = saved.source, {**saved.values(), **replaced, **values}
        valid, name, start = valid or saved.valid, name or saved.name, start or saved.start
    options, settings = read_options(values)
    if start and is_pretrained(Path(start)):  # so that a size that it lacks is remarked on
        settings = replace(settings, model=settings.model or FINE_TUNED)
    if start and (stated := [n for n in describe(TextOptions) if n != "shuffle" and given.get(n)]):
        own = options_for(open_model(Path(start)).model, options)
        for option in (name for name in stated if given[name] != getattr(own, name)):
            cause = tr(
                "A saved model reads text its own way, so it decides on “{label}”.",
                label=describe(TextOptions)[option].label,
            )
            raise StudioError(cause, tr("Leave that option out."), **{option: None})
    return Experiment(source, options, settings, valid, printable(name), start)


def experiment_of(project: Project) -> Experiment:
    """Its next run. A model to start from settles some options, whatever the Corpus tab shows."""
    start = project.start if project.training.kind.trainable else None
    experiment = requested(project.source, project.values(), project.valid, project.name)
    return replace(experiment, start=start)


def requested_study(
    source: Source,
    values: Mapping[str, Any],
    queries: Sequence[str] = (),
    reference: Source | None = None,
    unknown: Source | None = None,
) -> Study:
    """Statistics. What is given beside a saved project wins over it."""
    if saved := _saved(source):
        study = saved.study()
        source, values = study.source, vars(study.text) | vars(study.options) | dict(values)
        queries, reference = queries or study.queries, reference or study.reference
        unknown = unknown or study.unknown
    if reference and (other := _saved(reference)):
        reference = other.source
    text = TextOptions.pick({"tokens": "word", **values})
    queries = (*map(printable, queries),)
    return Study(source, text, StatsOptions.pick(values), queries, reference, unknown)


def _saved(source: Source) -> Project | None:
    if not any(map(ending_of, source.paths)):
        return None
    if len(source.paths) > 1 or source.pasted:
        cause = tr("A saved project, experiment or corpus names its own text.")
        raise StudioError(cause, tr("Give it alone."))
    project = open_project(Path(source.paths[0]))
    library = project.checksum and finish(read_library(project.source, project.text.unselected()))
    if library and library.checksum() != project.checksum:
        raise StudioError(changed_text(project.source), tr("Open the project in the window first."))
    return project


def changed_text(source: Source) -> str:
    return tr("{name} is not the text that this project had: it has changed.", name=source.name)
