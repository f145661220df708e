"""One field: the value that each document has, their natural order, and choosing among them."""

import bisect
import functools
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lmstudio.base.arrays import Bools, Floats, Ints
from lmstudio.base.settings import half_width
from lmstudio.text.cleaning import normalise
from lmstudio.text.reading.dates import PERIODS, days_of, in_natural_order, sort_keys, span_of
from lmstudio.text.reading.formats.tables.table import caseless
from lmstudio.text.reading.sources import natural, printable

BLANK = "(blank)"
_YEAR = re.compile(r"(?<!\d)(?:1\d|20)\d\d(?!\d)")
_RANGE = re.compile(r"(.*?)\s*(?:\.\.+|…)\s*(.*)")


@dataclass(frozen=True, eq=False)
class Field:
    names: tuple[str, ...]  # its values; some may be no document's
    of: Ints  # [documents] into `names`
    in_order: bool = False  # files and chapters keep the order that they come in
    counted: tuple[float, ...] = ()  # for the first of `names`, a number that chooses it too

    @classmethod
    def of_values(cls, values: Iterable[str]) -> "Field":
        places: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        of = np.fromiter(map(places.__getitem__, values), np.int32)
        return cls(tuple(places), of)

    def renamed(self, names: Iterable[str]) -> "Field":
        """Values that get the same name become one."""
        merged = Field.of_values(names)
        return Field(merged.names, merged.of[self.of])

    def take(self, documents: Ints) -> "Field":
        return replace(self, of=self.of[documents])

    def ordered(self) -> "Field":
        """Only the values in use, in their natural order, and the blank last."""
        used = np.flatnonzero(np.bincount(self.of, minlength=len(self.names))).tolist()
        order = [n for n in used if self.names[n] != BLANK]
        if not self.in_order:
            places = {self.names[n]: n for n in order}
            order = [places[name] for name in in_natural_order(list(places))]
            if self.days is not None:  # years among whole dates, too
                days = self.days.tolist()
                order.sort(key=lambda n: days[n] or 10**8)
            if self.numbers is not None:
                order.sort(key=np.nan_to_num(self.numbers, nan=np.inf).tolist().__getitem__)
        counted = [self.counted[n] if n < len(self.counted) else np.nan for n in order]
        order += [n for n in used if self.names[n] == BLANK]
        new = np.zeros(len(self.names), np.int32)
        new[order] = np.arange(len(order))
        names = tuple(self.names[n] for n in order)
        return Field(names, new[self.of], True, tuple(counted) if self.counted else ())

    @functools.cached_property
    def days(self) -> Ints | None:
        """[names] as 20240305, or 0; None unless most of them are dates."""
        return None if self.counted else days_of(self.names)

    @functools.cached_property
    def numbers(self) -> Floats | None:
        """[names] or NaN; None unless most of them are numbers."""
        if self.counted:
            return np.array([*self.counted, *[np.nan] * (len(self.names) - len(self.counted))])
        sample = [name for name in self.names[:200] if name != BLANK]
        if sum(np.isfinite(_number(name)) for name in sample) <= 0.6 * len(sample):
            return None
        numbers = np.fromiter(map(_number, self.names), float, len(self.names))
        if _YEAR.fullmatch(f"{np.nanmax(numbers):g}"):  # among years, “c. 1600” or “3 May 1817”
            for n in np.flatnonzero(np.isnan(numbers)).tolist():
                numbers[n] = int(year[0]) if (year := _YEAR.search(self.names[n])) else np.nan
        return numbers

    @property
    def has_an_order(self) -> bool:
        """Whether its values are numbers, dates, months or the like."""
        if self.numbers is not None or self.days is not None:
            return True
        return bool(sort_keys([name for name in self.names[:200] if name != BLANK]))

    def by(self, period: str) -> "Field":
        """Its dates gathered by day, month or year, and in order."""
        assert self.days is not None
        periods, places = np.unique(self.days // PERIODS[period], return_inverse=True)
        days = (str(day).zfill(8) for day in (periods * PERIODS[period]).tolist())
        parts = list(PERIODS)[::-1].index(period) + 1
        names = ("-".join([day[:4], day[4:6], day[6:]][:parts]) for day in days)
        names = (name.removesuffix("-00").removesuffix("-00") for name in names)
        field = Field(tuple(BLANK if n == "0000" else n for n in names), places[self.of], True)
        return field.ordered()

    def matching(self, wanted: str) -> Bools:
        """[documents] that have a value, either of `a|b`, or one in the range `a..b`."""
        if re.search(r"\||\.\.", half_width(wanted)) and (whole := self._equal(wanted)).any():
            return whole[self.of]  # as it stands
        found = np.zeros(len(self.names), bool)
        for one in map(str.strip, re.split("[|｜]", wanted)):
            ends = _RANGE.fullmatch(half_width(one))
            found |= self._equal(one) | self._between(*ends.groups() if ends else (one, one))
        return found[self.of]

    @functools.cached_property
    def _caseless(self) -> str:
        """All of them in one text, which is searched far faster than a million are compared."""
        return unicodedata.normalize("NFKC", "\0".join(["", *self.names, ""])).casefold()

    def _equal(self, wanted: str) -> Bools:
        wanted, found = caseless(wanted) or BLANK, np.zeros(len(self.names), bool)
        if self.counted and not wanted.isdecimal():  # a chapter, with its book's name or without
            names = list(map(caseless, self.names))
            books = np.array([name == wanted for name in names])
            own = np.array(
                [name.rpartition(": ")[2] == wanted.rpartition(": ")[2] for name in names]
            )
            return books if books.any() else own
        number = passed = 0
        for match in (
            () if self.counted else re.finditer(f"\0{re.escape(wanted)}(?=\0)", self._caseless)
        ):
            number, passed = (
                number + self._caseless.count("\0", passed, match.start()),
                match.start(),
            )
            found[number] = True
        return found

    def _between(self, low: str, high: str) -> Bools:
        """Either end may be left open."""
        ends = low, high
        if not (low or high):
            return np.zeros(len(self.names), bool)
        # 20240305 and the seconds since 1970 are dates before they are numbers.
        is_code = (
            self.numbers is not None and np.nanmin(self.numbers) > 1e7 and self.days is not None
        )
        are_numbers = all(np.isfinite(_number(end)) for end in ends if end)
        if self.numbers is not None and are_numbers and not is_code:
            least, most = _number(ends[0] or "-inf"), _number(ends[1] or "inf")
            return (least <= self.numbers) & (self.numbers <= most)
        if self.days is not None:
            first, last = (span_of(end, self.names) if end else (1, 10**8) for end in ends)
            if first and last:
                return (first[0] <= self.days) & (self.days <= last[1])
        if low == high or self.days is not None or (self.numbers is not None and not self.counted):
            return np.zeros(len(self.names), bool)
        every = Field(self.names, np.arange(len(self.names)), self.in_order).ordered()
        places = [every.of[self._equal(end)] if end else every.of for end in ends]
        if len(places[0]) and len(places[1]):  # as from March to May
            found = (places[0].min() <= every.of) & (every.of <= places[1].max())
        else:
            lowest, highest = natural(ends[0])[0], natural((ends[1] or "\uffff") + "\uffff")[0]
            found = np.array([lowest <= natural(name)[0] <= highest for name in self.names])
        return np.asarray(found & ~self._equal(""))


def _number(text: str) -> float:
    try:
        return float(
            text.replace(",", "" if re.search(r",\d{3}\b", text) else ".") if "," in text else text
        )
    except ValueError:
        return np.nan


def tidied(values: Sequence[str]) -> Sequence[str]:
    """With one kind of space and of accent. All are done at once, as there may be a million."""
    written = "\0".join(values)
    joined = " ".join(normalise(printable(written)).split())
    joined = joined.replace(" \0", "\0").replace("\0 ", "\0")
    if joined == written and all(values):
        return values
    return [value or BLANK for value in joined.split("\0")]


class PackedColumn:
    """A column of strings, joined a batch at a time, since millions of objects fill the memory."""

    def __init__(self) -> None:
        self._joined: list[str] = []
        self._firsts = [0]

    def extend(self, cells: list[str]) -> None:
        if cells:
            joined = "\0".join(cells)
            if joined.count("\0") >= len(cells):
                joined = "\0".join(cell.replace("\0", "") for cell in cells)
            self._joined.append(joined)
            self._firsts.append(self._firsts[-1] + len(cells))

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, row: int) -> str:
        place = bisect.bisect_right(self._firsts, row) - 1
        return _split(self._joined[place])[row - self._firsts[place]]

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(map(_split, self._joined))

    def field(self) -> Field:
        sample = list(itertools.islice(self, 5000))
        are_unique = len(set(sample)) > 0.9 * len(sample)
        written = _of_unique(list(self)) if are_unique else Field.of_values(self)
        names = tidied(written.names)
        return written if names is written.names else written.renamed(names)


def _of_unique(cells: list[str]) -> Field:
    """As `Field.of_values`. Sorting a million hashes is faster than filling a dictionary."""
    hashes = np.fromiter(map(hash, cells), np.int64, len(cells))
    distinct, places = np.unique(hashes, return_inverse=True)
    rows, firsts = np.arange(len(cells)), np.full(len(distinct), len(cells))
    np.minimum.at(firsts, places, rows)
    is_new = (first := firsts[places]) == rows
    of = (is_new.cumsum(dtype=np.int32) - 1)[first]
    return Field(tuple(itertools.compress(cells, is_new.tolist())), of)


@functools.lru_cache(32)
def _split(joined: str) -> list[str]:
    return joined.split("\0")
