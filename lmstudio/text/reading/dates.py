"""Dates as people write them, to put rows and groups in the order of time."""

import datetime
import itertools
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from lmstudio.base.arrays import Ints
from lmstudio.text.reading.chapters.numbers import HAN, read_number
from lmstudio.text.reading.sources import natural

Timestamp = tuple[int, ...]  # year, month, day, second
PERIODS = {"day": 1, "month": 100, "year": 10_000}  # what to divide 20240305 by

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SERIES = [  # names that have an order of their own
    *(names.split() for names in (_MONTHS, _DAYS)),
    *([name[:3] for name in names.split()] for names in (_MONTHS, _DAYS)),
    [f"{number}月" for number in (*"一二三四五六七八九十", "十一", "十二")],
    *([prefix + day for day in "一二三四五六日"] for prefix in ("星期", "周")),
]
_ELSEWHERE = (  # in French, German, Spanish and Russian
    "janvier janv januar jänner enero ene январь января янв",
    "février fevrier févr februar febrero февраль февраля фев",
    "mars märz mär marzo март марта",
    "avril avr abril abr апрель апреля апр",
    "mai mayo май мая",
    "juin juni junio июнь июня",
    "juillet juil juli julio июль июля",
    "août aout agosto август августа авг",
    "sept septembre septiembre сентябрь сентября сен",
    "octobre oktober okt octubre октябрь октября окт",
    "novembre noviembre ноябрь ноября ноя",
    "décembre decembre déc dezember dez diciembre dic декабрь декабря дек",
)
_MONTH_NUMBERS = {
    name: month + 1
    for month, names in enumerate(_ELSEWHERE)
    for name in (_SERIES[0][month], _SERIES[2][month], *names.split())
}
_MONTH = rf"(?<![^\W\d])({'|'.join(_MONTH_NUMBERS)})(?![^\W\d])\.?"
_NUMERIC = re.compile(r"(?<!\d)(\d{1,4}) ?[./年년-] ?(\d\d?)(?:(?: ?[./月월-] ?)(\d{1,4}))?(?!\d)")
_NAMED = re.compile(
    rf"(?:(?<!\d)(\d\d?)(?:st|nd|rd|th|er)?[ ./-]*(?:de |of )?)?{_MONTH}"
    r"(?: (\d\d?)(?:st|nd|rd|th)?(?=[, ]))?"
)
_YEAR = re.compile(r"(?<![\d:+])\d{4}(?!\d)|(?<=^-)\d\d$")
_CLOCK = re.compile(r"(?<![\d+])(\d\d?)[:.](\d\d)(?:[:.](\d\d))?")
_PM = re.compile(r"(?<![a-z])p\.? ?m|下午|晚上|午後|오후")
_AM = re.compile(r"(?<![a-z])a\.? ?m|上午|凌晨|午前|오전")
_HOUR = re.compile(r"\d\d?:00|(?<=\d{4}-\d\d-\d\d)[T ]\d\d?$|(?<=\d{4}),? \d\d?$")
_LETTERS = re.compile(r"[^\W\d]{3}")
_NUMBER = re.compile(r"[-+]?\d{1,18}(?:\.\d+)?")


def is_date(cell: str) -> bool:
    """A date with its year, and at most a time and a weekday beside it."""
    if len(cell) > 45 or sum(map(str.isdigit, cell)) < 3 or sum(map(str.isalpha, cell)) > 18:
        return False
    return bool(_timestamp(cell, day_first=True) or _timestamp(cell, day_first=False))


def _is_day_first(distinct: Sequence[str]) -> bool:
    """Whether 01/02/2024 has the day first is settled by the whole column: by the reading that
    gives more valid dates, and then by the one that jumps about less."""

    def faults(reading: list[Timestamp | None]) -> tuple[int, int]:
        days = [372 * year + 31 * month + day for year, month, day, _ in filter(None, reading)]
        return -len(days), sum(abs(a - b) for a, b in itertools.pairwise(days))

    judged = distinct[:: len(distinct) // 2000 + 1]
    judged = [cell for cell in judged if not re.match(r"\d{4}", cell)]  # the year comes first
    return min((True, False), key=lambda first: faults([_timestamp(c, first) for c in judged]))


def _timestamps(cells: Sequence[str]) -> list[Timestamp | None]:
    distinct = list(dict.fromkeys(cells))
    day_first = _is_day_first(distinct)
    known = {cell: _timestamp(cell, day_first) for cell in distinct}
    return [known[cell] for cell in cells]


def days_of(cells: Sequence[str]) -> Ints | None:
    """Each as 20240305, with zeros for what it does not say. None unless most are dates."""
    sample = cells[:: len(cells) // 100 + 1]
    if sum(bool(_day(cell, True) or _day(cell, False)) for cell in sample) <= len(sample) / 2 - 0.1:
        return None
    days = _iso_days(cells)
    if others := list(itertools.compress(cells, (days == 0).tolist())):
        days[days == 0] = _written_days(others)
    return days


def _iso_days(cells: Sequence[str]) -> Ints:
    """Of those that begin as 2024-03-05 does, all at once, and 0 for the others."""
    signs = np.array(cells, "U10").view(np.uint32).reshape(-1, 10).T
    days, fit = np.zeros(len(cells), np.int64), (signs[4] == ord("-")) & (signs[7] == ord("-"))
    for place in (0, 1, 2, 3, 5, 6, 8, 9):
        digits = signs[place] - ord("0")  # unsigned, so that any other sign is above 9
        days, fit = 10 * days + digits, fit & (digits <= 9)
    month, day = days // 100 % 100, days % 100
    return np.asarray(days * (fit & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)))


def _written_days(cells: Sequence[str]) -> Ints:
    # A million moments are only some thousand hours, so the minutes go before any is looked at.
    sample = cells[:: len(cells) // 100 + 1]
    if all(_day(cell, True) == _day(cell.partition(":")[0], True) for cell in sample):
        hours = [cell.partition(":")[0] for cell in cells]
    else:  # the year follows the time
        hours = re.sub(r":\d\d(?::\d\d(?:[.,]\d+)?)?", ":00", "\0".join(cells)).split("\0")
    days = {hour: _HOUR.sub("", hour) for hour in dict.fromkeys(hours)}
    distinct = list(dict.fromkeys(days.values()))
    day_first = _is_day_first(distinct)
    known = {day: _day(day, day_first) for day in distinct}
    by_hour = {hour: known[day] for hour, day in days.items()}
    return np.fromiter(map(by_hour.__getitem__, hours), np.int64, len(hours))


def span_of(typed: str, column: Sequence[str]) -> tuple[int, int] | None:
    """The first and last day of a year, a month or a day that is written as in the column."""
    either = _day(typed, True), _day(typed, False)
    if not (day := either[0] if either[0] == either[1] else _day(typed, _is_day_first(column))):
        return None
    return day, day + (0 if day % 100 else 99 if day % 10_000 else 9999)


def _day(cell: str, day_first: bool) -> int:
    if len(cell) > 60:
        return 0
    if not cell.isascii():  # 二〇二四年三月五日
        cell = re.sub(f"[{HAN}]+", lambda han: str((read_number(han[0]) or [0])[0]), cell)
    if re.fullmatch(r"1\d{9}(?:\d{3}|\.\d+)?", cell):  # seconds since 1970, or thousandths
        return int(f"{datetime.datetime.fromtimestamp(int(cell[:10]), datetime.UTC):%Y%m%d}")
    if re.fullmatch(r"[12]\d{3}(?:0[1-9]|1[0-2])[0-3]\d", cell):
        return int(cell)
    if year := re.fullmatch(r"(?:(0?[1-9]|1[0-2])[./-])?(1\d{3}|20\d\d)[年년]?", cell):
        return 10_000 * int(year[2]) + 100 * int(year[1] or 0)
    if not (found := _timestamp(cell, day_first)):
        return 0
    has_day = len(re.findall(r"\d+", cell)) > 1 + (not _LETTERS.search(cell))
    return 10_000 * found[0] + 100 * found[1] + found[2] * has_day


def sort_keys(cells: Sequence[str]) -> list[tuple[float, ...] | None] | None:
    """Something to sort by, if most of the cells are numbers, dates, months or weekdays."""
    filled = [cell.casefold() for cell in itertools.islice(filter(None, cells), 200)]
    if not filled:
        return None
    if sum(map(bool, map(_NUMBER.fullmatch, filled))) > 0.8 * len(filled):
        return [(float(cell),) if _NUMBER.fullmatch(cell) else None for cell in cells]
    if sum(map(is_date, filled)) > 0.8 * len(filled):
        return list(_timestamps(cells))
    for names in _SERIES:
        if set(filled) <= set(names):
            places = {name: (float(place),) for place, name in enumerate(names)}
            return [places.get(cell.casefold()) for cell in cells]
    return None


def in_natural_order(names: Sequence[str]) -> list[str]:
    """Numbers and dates count upwards, and so does a number inside a name."""
    ordered = sorted(names, key=natural)
    values = dict(zip(names, sort_keys(names) or [None] * len(names), strict=True))
    return sorted(ordered, key=lambda name: values[name] or (float("inf"),))


def _timestamp(cell: str, day_first: bool) -> Timestamp | None:
    cell = unicodedata.normalize("NFKC", cell).casefold().replace("\u200f", "")
    if (found := _LETTERS.search(cell) and _NAMED.search(cell)) and (
        with_year := _YEAR.search(cell[found.end() :])
    ):
        year, month = int(with_year[0]), _MONTH_NUMBERS[found[2]]
        day = int(found[1] or found[3] or 1)
    elif (found := _NUMERIC.search(cell)) and (found[3] or len(found[1]) == 4):
        year, month, day = (int(part or 1) for part in found.groups())
        if len(found[1]) < 3:
            year, month, day = (day, month, year) if day_first else (day, year, month)
    else:
        return None
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    clock = _CLOCK.search(cell, found.end())
    hour, minute, second = (int(part or 0) for part in clock.groups()) if clock else (0, 0, 0)
    if _PM.search(cell) or _AM.search(cell):
        hour = hour % 12 + 12 * bool(_PM.search(cell))
    century = 0 if year > 99 else 2000 if year < 69 else 1900  # as POSIX has it
    return year + century, month, day, 3600 * hour + 60 * minute + second
