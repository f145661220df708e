"""Declare a setting once; the form, the flags and the saved JSON are all made from that."""

import dataclasses
import functools
import numbers
import re
import typing
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

from lmstudio.base.errors import StudioError, flag
from lmstudio.base.language import language, listed, tr, translated

_TRUTHS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


def half_width(typed: str) -> str:
    """A Chinese or Japanese keyboard types ０。５ for 0.5."""
    return unicodedata.normalize("NFKC", typed).replace("。", ".")


@dataclass(frozen=True)
class Setting:
    """Its words are in the language that was in use when `describe` gave it."""

    name: str
    kind: type  # bool, int, float or str
    default: Any
    label: str
    help: str
    unset: str  # what a default of None means, in a word
    choices: Mapping[str, str] | None  # value -> label
    bounds: tuple[float, float] | None

    @property
    def flag(self) -> str:
        return flag(self.name)

    def shown(self, value: Any) -> Any:
        """A value as the form shows it."""
        if isinstance(value, bool):
            return tr("Yes") if value else tr("No")
        return (self.choices or {}).get(value, value)

    def parse(self, text: str) -> Any:
        """Read a value as people type it: `0,002`, `0.002` and `2e-3` are the same."""
        text = text.strip() if self.kind is str and not self.choices else half_width(text).strip()
        if self.kind is str:
            return self.check(text.lower() if self.choices else text)
        if self.kind is bool:
            return self.check(_TRUTHS.get(text.lower(), text))
        if self.kind is int and re.fullmatch(r"[1-9]\d{0,2}([,. ]\d{3})+", text):
            text = re.sub(r"\D", "", text)
        elif re.fullmatch(r"\+?[1-9]\d{0,2},\d{3}", text):
            raise StudioError(
                tr(
                    "{label} cannot be “{value}”, since that comma can be read in two ways.",
                    label=self.label,
                    value=text,
                ),
                tr(
                    "Write {whole} or {decimal}.",
                    whole=text.replace(",", ""),
                    decimal=text.replace(",", "."),
                ),
                **{self.name: None},
            )
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            raise self._refusal(text) from None
        return self.check(int(number) if self.kind is int and number.is_integer() else number)

    def parse_list(self, text: str) -> list[Any]:
        """Several values. Only a lone comma between digits, as in 0,002, is a decimal comma."""
        words = list[str]()
        for word in re.split(r"[\s;]+|,(?=\s|$)", half_width(re.sub("[，、]", " ", text))):
            is_decimal = self.kind is float and re.fullmatch(r"[^,.]+,[^,.]+", word)
            words += [word] if is_decimal else word.split(",")
        return [self.parse(word) for word in words if word]

    def check(self, value: Any) -> Any:
        """The value as a plain Python object, if it is allowed."""
        if value is None and self.default is None:
            return None
        accepted = {int: numbers.Integral, float: numbers.Real}.get(self.kind, self.kind)
        if (
            not isinstance(value, accepted)
            or (self.choices and value not in self.choices)
            or (self.bounds and not self.bounds[0] <= value <= self.bounds[1])  # type: ignore[operator]
        ):
            raise self._refusal(value)
        return self.kind(value)

    def _refusal(self, value: object) -> StudioError:
        if self.choices:
            remedy = tr("Give one of {choices}.", choices=listed(self.choices))
        elif self.bounds:
            low, high = (f"{bound:,}" for bound in self.bounds)
            whole = tr("Give a whole number from {low} to {high}.", low=low, high=high)
            number = tr("Give a number from {low} to {high}.", low=low, high=high)
            remedy = whole if self.kind is int else number
        else:
            remedy = tr("Give true or false.") if self.kind is bool else tr("Give text.")
        cause = tr("{label} cannot be “{value}”.", label=self.label, value=value)
        return StudioError(cause, remedy, **{self.name: None})


def setting(
    default: Any,
    label: str,
    help: str,
    *,
    bounds: tuple[float, float] | None = None,
    choices: Mapping[str, str] | None = None,
    unset: str = "auto",
) -> Any:
    """A field of a group. scripts/messages.py collects its words, so they need no `mark`."""
    about = {"words": (label, help, unset), "choices": choices, "bounds": bounds}
    return dataclasses.field(default=default, metadata=about)


@dataclass(frozen=True)
class Settings:
    """Base of every group of settings. An instance that exists is valid."""

    def __post_init__(self) -> None:
        for name, declared in describe(type(self)).items():
            object.__setattr__(self, name, declared.check(getattr(self, name)))

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> Self:
        """Build from those of `values` that belong to this group."""
        return cls(**{name: values[name] for name in describe(cls) if name in values})

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return {
            name: getattr(self, name)
            for name, declared in describe(type(self)).items()
            if getattr(self, name) != declared.default
        }


def describe(group: type[Settings]) -> dict[str, Setting]:
    return _describe(cast(Any, group), language())


@functools.cache
def _describe(group: type[Settings], _language: str) -> dict[str, Setting]:
    hints, described = typing.get_type_hints(group), {}
    for field in dataclasses.fields(group):
        name, about = field.name, field.metadata
        kind = (typing.get_args(hints[name]) or [hints[name]])[0]  # of `int | None`, int
        label, help, unset = map(tr, about["words"])
        choices, bounds = about["choices"] and translated(about["choices"]), about["bounds"]
        described[name] = Setting(name, kind, field.default, label, help, unset, choices, bounds)
    return described


def find_setting(name: str, group: type[Settings] = Settings) -> Setting | None:
    """The setting that an error names, in whichever group has it."""
    found = (find_setting(name, each) for each in group.__subclasses__())
    return describe(group).get(name) or next(filter(None, found), None)


def require_known(values: Mapping[str, Any], *groups: type[Settings]) -> None:
    known = [name for group in groups for name in describe(group)]
    if unknown := sorted(values.keys() - known):
        raise StudioError(
            tr("There is no option “{name}”.", name=unknown[0]),
            tr("Choose from {choices}.", choices=listed(known)),
        )
