"""The words that people read, in their language. A language is one file in resources/locale."""

import functools
import gettext
import io
import locale
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from lmstudio.base.places import bundled

Key = TypeVar("Key")
VARIABLE = "LMSTUDIO_LANGUAGE"
_chosen: str | None = None
_storing = ContextVar("storing", default=False)


def tr(text: str, /, **values: object) -> str:
    """A whole sentence or label, translated, with its `{placeholders}` filled in."""
    translated = _catalogue(language()).gettext(text) if text else ""
    return translated.format(**values) if values else translated


def tr_count(one: str, many: str, count: int, /, **values: object) -> str:
    """As `tr`, in the form that suits `{count}`."""
    return _catalogue(language()).ngettext(one, many, count).format(count=count, **values)


def mark(text: str) -> str:
    """Puts a constant in the catalogue. It goes through `tr` when it is shown."""
    return text


def mark_count(one: str, many: str) -> tuple[str, str]:
    """As `mark`, for `tr_count`."""
    return one, many


def translated(labels: Mapping[Key, str]) -> dict[Key, str]:
    """Marked constants, in the language of the moment."""
    return {key: tr(label) for key, label in labels.items()}


def in_every_language(text: str) -> set[str]:
    """To know a label again in a file that someone wrote in theirs."""
    return {_catalogue(code).gettext(text) for code in languages()}


def listed(items: Iterable[str]) -> str:
    """Names with commas between them. Chinese has a comma of its own for this."""
    return tr(", ").join(items)


def sentences(*parts: str) -> str:
    """Whole sentences, one after another. Chinese leaves no space between them."""
    return functools.reduce(
        lambda first, second: tr("{first} {second}", first=first, second=second),
        [part for part in parts if part] or [""],
    )


@functools.cache
def languages() -> tuple[str, ...]:
    return ("en", *sorted(path.stem for path in bundled("resources/locale").glob("*.po")))


@contextmanager
def english() -> Iterator[None]:
    """Around words that are stored, since no file depends on the language. For this thread only."""
    token = _storing.set(True)
    try:
        yield
    finally:
        _storing.reset(token)


def language() -> str:
    if _storing.get():
        return "en"
    return _chosen or offered(os.environ.get(VARIABLE) or _system_language())


def choose_language(code: str | None) -> None:
    """With None, the variable and the system decide."""
    global _chosen
    _chosen = code and offered(code)


@functools.cache
def offered(name: str) -> str:
    """The language that we have for a name such as zh_CN.UTF-8 or zh-Hans; else English."""
    code = name.strip().lower().replace("-", "_").split(".")[0]
    return next((each for each in (code, code.split("_")[0]) if each in languages()), "en")


@functools.cache
def _system_language() -> str:
    """Asks Windows itself, and elsewhere reads the variables that a terminal sets."""
    # Python 3.11 to 3.14 call this deprecated, but nothing else gives zh_CN on Windows.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        try:
            return locale.getdefaultlocale(("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))[0] or ""
        except ValueError:  # a name that Python does not know
            return ""


@functools.cache
def _catalogue(code: str) -> gettext.NullTranslations:
    if code == "en":
        return gettext.NullTranslations()
    import polib

    entries = polib.pofile(str(bundled(f"resources/locale/{code}.po")))
    return gettext.GNUTranslations(io.BytesIO(entries.to_binary()))
