"""A table with a question and its answer in each row."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats.pairs.names import bare, pair_columns, subject_column
from lmstudio.text.reading.formats.pairs.turns import Said
from lmstudio.text.reading.formats.tables.table import MOST_FIELDS, Table, listed
from lmstudio.text.reading.formats.tables.text_column import candidates
from lmstudio.text.reading.sources import Unreadable


class Found(NamedTuple):
    conversations: Iterator[list[Said]]
    pair: tuple[int, ...] = ()  # the columns of questions and of answers
    fields: tuple[str, ...] = ()  # the names of the others


def pairs_in(table: Table, options: TextOptions, guess: bool) -> Found:
    """With `guess`, the two columns of a table need not have the usual names."""
    question, answer = _two_columns(table, options, guess)
    asks, system = table.names[question], named(table, ("system", "system_prompt", "system prompt"))
    about = subject_column(table.names, question)
    spoken = (system, question, None if about == answer else about, answer)
    others = [n for n in range(min(len(table.names), MOST_FIELDS)) if n not in spoken]
    fields, rows = tuple(table.names[n] for n in others), cells_of(table, (*spoken, *others))
    if asks.endswith(("?", "？")) and bare(asks) not in ("question", "q") and not options.question:
        first = ("", asks, "", table.names[answer])  # a table without a header
        rows = itertools.chain([first], rows)
    conversations = (
        [
            Said("system", rules),
            Said("user", f"{asked}\n\n{more}"),
            Said("assistant", reply, fields=tuple(zip(fields, own, strict=False))),
        ]
        for rules, asked, more, reply, *own in rows
        if asked or more or reply
    )
    return Found(conversations, (question, answer), fields)


def named(table: Table, usual: Sequence[str]) -> int | None:
    names = list(map(bare, table.names))
    return next((names.index(name) for name in usual if name in names), None)


def cells_of(table: Table, columns: Sequence[int | None]) -> Iterator[tuple[str, ...]]:
    """Row by row. A column that the table lacks is empty."""
    for rows in table.batches:
        own = ([""] * len(rows) if n is None else table.column(rows, n) for n in columns)
        for row in zip(*own, strict=True):
            yield tuple("" if cell in table.missing else cell.strip() for cell in row)


def _two_columns(table: Table, options: TextOptions, guess: bool) -> tuple[int, int]:
    questions, answers = pair_columns(table.names)
    questions = _given(table, options.question, "question") or questions
    answers = _given(table, options.answer, "answer") or answers
    if options.question and not options.answer:
        answers = [n for n in answers if n not in questions]
    elif options.question and questions == answers:
        cause = tr("The questions and the answers cannot be one column.")
        raise Undecided(cause, "answer", [n for n in table.names if n != table.names[answers[0]]])
    questions = [n for n in questions if n not in answers]
    worded = range(2) if len(table.names) == 2 else sorted(candidates(table.names, table.sample))
    others = [n for n in worded if n not in questions + answers]
    if (guess or questions or answers) and len(others) == (not questions) + (not answers):
        questions, answers = questions or others[:1], answers or others[-1:]
    for found, setting, cause in (
        (questions, "question", tr("It is unclear which column holds the questions.")),
        (answers, "answer", tr("It is unclear which column holds the answers.")),
    ):
        if len(found) != 1:
            raise Undecided(cause, setting, [table.names[n] for n in found] or table.names)
    return questions[0], answers[0]


def _given(table: Table, name: str | None, setting: str) -> list[int]:
    if name is None:
        return []
    if (found := table.find(name)) is None:
        raise Undecided(tr("It has no column “{name}”.", name=name), setting, table.names)
    return [found]


class Undecided(Unreadable):
    """The user has to choose the value of a setting."""

    def __init__(self, cause: str, setting: str, choices: Sequence[str]) -> None:
        remedy = tr("Choose one of {names}.", names=listed(choices))
        super().__init__(cause, remedy, **{setting: None})
        self.setting, self.choices = setting, choices
