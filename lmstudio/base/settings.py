"""Declare a setting once; the form, the flags and the saved JSON are all made from that."""

import dataclasses
import numbers
import re
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from lmstudio.base.errors import StudioError, flag
from lmstudio.base.language import listed, tr

_TRUTHS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


@dataclass(frozen=True)
class Wording:
    """What people read of a setting, in English. scripts/messages.py collects it unmarked."""

    label: str
    help: str
    choices: Mapping[str, str] | None  # value -> label
    unset: str  # what a default of None means, in a word


@dataclass(frozen=True)
class Setting:
    name: str
    kind: type  # bool, int, float or str
    default: Any
    bounds: tuple[float, float] | None
    wording: Wording

    @property
    def label(self) -> str:
        return tr(self.wording.label)

    @property
    def help(self) -> str:
        return tr(self.wording.help)

    @property
    def choices(self) -> Mapping[str, str] | None:
        choices = self.wording.choices
        return choices and {value: tr(label) for value, label in choices.items()}

    @property
    def unset(self) -> str:
        return tr(self.wording.unset)

    @property
    def flag(self) -> str:
        return flag(self.name)

    def parse(self, text: str) -> Any:
        """Read a value as people type it: `0,002`, `0.002` and `2e-3` are the same."""
        text = text.strip()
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

    def check(self, value: Any) -> Any:
        """The value as a plain Python object, if it is allowed."""
        if value is None and self.default is None:
            return None
        accepted = {int: numbers.Integral, float: numbers.Real}.get(self.kind, self.kind)
        if (
            not isinstance(value, accepted)
            or (self.wording.choices and value not in self.wording.choices)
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
    about = {"bounds": bounds, "wording": Wording(label, help, choices, unset)}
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


_DESCRIBED: dict[type, dict[str, Setting]] = {}


def describe(group: type[Settings]) -> dict[str, Setting]:
    if group not in _DESCRIBED:
        hints = typing.get_type_hints(group)
        kinds = {name: (typing.get_args(hint) or [hint])[0] for name, hint in hints.items()}
        _DESCRIBED[group] = {
            field.name: Setting(field.name, kinds[field.name], field.default, **field.metadata)
            for field in dataclasses.fields(group)
        }
    return _DESCRIBED[group]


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
