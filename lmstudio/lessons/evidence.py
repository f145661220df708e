"""What a student has before them, and the named measures that can be taken of it."""

import functools
import importlib
import inspect
import pkgutil
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.inference.model import TextModel
from lmstudio.lessons import measures
from lmstudio.lessons.sine import Forecaster
from lmstudio.lessons.worksheet import OWN, Question, Screen
from lmstudio.runs.saved import Run, SavedModel, open_model, open_run
from lmstudio.text.corpus import Corpus

Facts = dict[str, float]
M = TypeVar("M", bound=Callable[..., Facts])
_MEASURES: dict[str, Callable[..., Facts]] = {}


@dataclass(frozen=True, eq=False)
class Evidence:
    """A model is named by its key. With no key, it is the last, which is the one in use."""

    models: Mapping[str, Path | SavedModel]  # the screen's, and OWN if the question is about that
    screen: Screen = Screen("corpus")
    text: str = ""  # as it is typed there now
    open_corpus: Corpus | None = None
    forecaster: Forecaster | None = None

    @property
    def corpus(self) -> Corpus:
        if not self.open_corpus:
            raise unmeasurable()
        return self.open_corpus

    def saved(self, key: str = "", checkpoint: str | None = None) -> SavedModel:
        found = self._find(key)
        return open_model(found, checkpoint) if isinstance(found, Path) else found

    def model(self, key: str = "") -> TextModel:
        return self.saved(key).model

    def run(self, key: str = "") -> Run:
        found = self._find(key)
        if run := open_run(found) if isinstance(found, Path) else found.run:
            return run
        raise unmeasurable()

    def perplexity(self, key: str = "", part: str = "valid") -> float:
        return float(self.run(key).summary()[f"{part}_perplexity"])

    def _find(self, key: str) -> Path | SavedModel:
        if found := self.models.get(key or next(reversed(list(self.models)), "")):
            return found
        if key == OWN:
            raise StudioError(tr("This is about a run of your own."), tr("Train one first."))
        raise unmeasurable()


def measure(function: M) -> M:
    """Lets a question name a function. It takes the evidence, and the question's `args`."""
    assert function.__name__ not in _MEASURES, "that name is taken"
    _MEASURES[function.__name__] = function
    return function


def measure_of(question: Question) -> Callable[[Evidence], Facts]:
    """With its arguments, which must be of the types that it declares."""
    _load_measures()
    args: dict[str, Any] = question.args | ({"model": question.model} if question.model else {})
    try:
        function = _MEASURES[question.measure]
        inspect.signature(function).bind(None, **args)
        types = typing.get_type_hints(function)
        args = {name: msgspec.convert(value, types.get(name, str)) for name, value in args.items()}
    except (KeyError, TypeError, msgspec.ValidationError) as error:
        raise StudioError(
            tr("This version of the app cannot measure “{name}” so.", name=question.measure)
        ) from error
    return functools.partial(function, **args)


def unmeasurable() -> StudioError:
    return StudioError(tr("What this question asks for cannot be measured here."))


@functools.cache
def _load_measures() -> None:
    for module in pkgutil.iter_modules(measures.__path__):
        importlib.import_module(f"{measures.__name__}.{module.name}")
