"""The built-in lessons: one file each in resources/lessons, in the order of their names."""

import functools
import tomllib
from pathlib import Path
from typing import Any

from lmstudio.base.language import language
from lmstudio.base.places import bundled
from lmstudio.lessons.reading import read_worksheet
from lmstudio.lessons.worksheet import Worksheet


def lesson_files() -> list[Path]:
    return sorted(bundled("resources/lessons").glob("*.toml"))


def course(code: str = "") -> tuple[Worksheet, ...]:
    """In the language of the moment, unless another is given."""
    return _course(code or language())


@functools.cache
def _course(code: str) -> tuple[Worksheet, ...]:
    files = (tomllib.loads(path.read_text("utf-8")) for path in lesson_files())
    return tuple(read_worksheet({"markup": True} | in_language(data, code)) for data in files)


def in_language(value: Any, code: str) -> Any:
    """Anywhere in a lesson's file, a value may be a table of `en` and `zh`."""
    if isinstance(value, list):
        return [in_language(each, code) for each in value]
    if not isinstance(value, dict):
        return value
    if "en" in value:
        return in_language(value.get(code, value["en"]), code)
    # A claim is for scripts/check_lessons.py alone, since a worksheet holds no code.
    return {key: in_language(each, code) for key, each in value.items() if key != "claim"}
