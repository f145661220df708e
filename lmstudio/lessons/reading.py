"""A worksheet from plain data, which anyone may have written."""

from collections import Counter
from typing import Any

import msgspec

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.settings import Settings, require_known
from lmstudio.inference.sampling import SampleSettings
from lmstudio.lessons.evidence import measure_of
from lmstudio.lessons.runs import Material, ready_made
from lmstudio.lessons.worksheet import ASSIGNED, BOOK, OWN, Question, Screen, Worksheet
from lmstudio.stats.options import StatsOptions
from lmstudio.text.options import TextOptions
from lmstudio.training.settings import TrainSettings


def as_data(sheet: Worksheet) -> dict[str, Any]:
    return dict(msgspec.to_builtins(sheet))


def read_worksheet(data: object) -> Worksheet:
    try:
        sheet = msgspec.convert(data, Worksheet)
    except msgspec.ValidationError as error:
        raise StudioError(
            tr("This worksheet is damaged: {reason}.", reason=error), tr("Ask for a new copy.")
        ) from error
    require_sound(sheet)
    return sheet


def require_sound(sheet: Worksheet) -> None:
    """What the types cannot say. A teacher's draft need not be sound until it is saved."""
    if len(sheet.steps) > 200 or len(ascii(as_data(sheet))) > 2_000_000:
        raise _too_long()
    for things in (sheet.steps, sheet.questions):
        if twice := [id for id, count in Counter(each.id for each in things).items() if count > 1]:
            raise StudioError(tr("The worksheet has the id “{id}” twice.", id=twice[0]))
    for request in sheet.runs.values():
        _require_settings(request.settings, TextOptions, TrainSettings)
    for number, step in enumerate(sheet.steps, 1):
        try:
            choices = sum(len(question.choices) for question in step.questions)
            if len(ascii(step)) > 100_000 or len(step.questions) > 50 or choices > 200:
                raise _too_long()
            if step.screen:
                _require_screen(step.screen, sheet)
            for question in step.questions:
                _require_question(question, step.screen)
        except StudioError as error:
            cause = tr("Step {number}: {cause}", number=number, cause=error.cause)
            raise StudioError(cause, error.remedy) from error


def _too_long() -> StudioError:
    return StudioError(tr("That is too much for one worksheet."), tr("Split it, or shorten it."))


def _require_screen(screen: Screen, sheet: Worksheet) -> None:
    if screen.source.startswith(BOOK):
        Material(sheet).source(screen.source)
    _require_settings(screen.options, TextOptions)
    _require_settings(screen.training or {}, TrainSettings)
    _require_settings(screen.sampling, SampleSettings)
    _require_settings(screen.stats, StatsOptions)
    if unknown := sorted(set(screen.models) - {*sheet.runs, *ready_made(), ASSIGNED, OWN}):
        raise StudioError(tr("The worksheet has no model “{name}”.", name=unknown[0]))


def _require_question(question: Question, screen: Screen | None) -> None:
    if not question.prompt.strip():
        raise StudioError(tr("A question has no words."), tr("Write it, or remove it."))
    if question.kind == "choice" and len(question.choices) < max(2, question.right or 0):
        raise StudioError(tr("A question has too few choices."), tr("Write one to a line."))
    if question.model not in ("", OWN, *(screen.models if screen else ())):
        raise StudioError(
            tr("A number is checked against a model that is not on the step's screen."),
            tr("Choose another model for it."),
        )
    if question.measure:
        measure_of(question)


def _require_settings(values: dict[str, Any], *groups: type[Settings]) -> None:
    require_known(values, *groups)
    for group in groups:
        group.pick(values)
