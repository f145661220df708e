"""What a teacher does to a worksheet."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.lessons.reading import require_sound
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import ASSIGNED, Question, Step, Worksheet

T = TypeVar("T")


def new_id() -> str:
    """Answers and marks go by it, so it has nothing to do with the words or the place."""
    return secrets.token_hex(4)


def new_draft(like: Worksheet | None = None) -> Material:
    sheet = like.but(id=new_id()) if like else Worksheet(new_id(), "", (Step(new_id()),))
    return Material(sheet)


def is_blank(thing: Worksheet | Step | Question) -> bool:
    if isinstance(thing, Worksheet):
        return not thing.title and all(map(is_blank, thing.steps))
    if isinstance(thing, Step):
        return thing == Step(thing.id)
    return not (thing.prompt or thing.choices or thing.has_key)


def moved(things: Sequence[T], place: int, by: int) -> tuple[T, ...]:
    """With `by` 0, it is taken out."""
    rest = [*things[:place], *things[place + 1 :]]
    return (*rest[: place + by], things[place], *rest[place + by :]) if by else tuple(rest)


def with_steps(draft: Material, steps: Sequence[Step]) -> Material:
    return replace(draft, sheet=draft.sheet.but(steps=tuple(steps)))


def with_step(draft: Material, step: Step) -> Material:
    """In place of the one with its id."""
    return with_steps(draft, [step if old.id == step.id else old for old in draft.sheet.steps])


def tidied(draft: Material) -> Material:
    """Without the runs, the text and the model that no screen shows."""
    screens = [step.screen for step in draft.sheet.steps if step.screen]
    shown = {key for screen in screens for key in screen.models}
    runs = {key: request for key, request in draft.sheet.runs.items() if key in shown}
    texts = {screen.source for screen in screens} | {request.source for request in runs.values()}
    experiment = draft.experiment if ASSIGNED in texts else None
    return Material(
        draft.sheet.but(runs=runs), experiment, draft.model if ASSIGNED in shown else None
    )


def require_finished(sheet: Worksheet) -> None:
    if not sheet.title.strip():
        raise StudioError(tr("The worksheet has no title."), tr("Type one."))
    require_sound(sheet)
