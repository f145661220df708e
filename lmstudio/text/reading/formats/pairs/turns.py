"""Conversations from lists of turns: `messages` and ShareGPT in JSON, or the messages of a chat."""

import itertools
import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lmstudio.text.cleaning import normalise
from lmstudio.text.conversation import Role, Turn
from lmstudio.text.reading.formats.extracted import Example
from lmstudio.text.reading.formats.pairs.names import ROLES, SPEAKERS
from lmstudio.text.reading.formats.tables.json_records import joined
from lmstudio.text.reading.sources import printable

_TEXTS = ("content", "value", "text", "parts")
_LONGEST_CHAT = 12  # turns; people's chats never end, and what came long before says little


class Said(NamedTuple):
    role: Role | None  # None for a tool, whose turns are left out
    text: str
    counts: bool = True
    day: str = ""
    fields: tuple[tuple[str, str], ...] = ()  # the other cells of its row, by name


def example_of(said: Iterable[Said]) -> Example | None:
    """From the first question to the last reply, with what one side says in a row as one turn."""
    turns: list[Turn] = []
    skipped = set()
    tidy = (each._replace(text=normalise(printable(each.text)).strip()) for each in said)
    spoken = (each for each in tidy if each.role and each.text)
    for role, group in itertools.groupby(spoken, lambda each: each.role):
        run = list(group)
        if role == "assistant" and not any(turn.role == "user" for turn in turns):
            continue
        if not all(each.counts for each in run):
            skipped.add(len(turns))
        turns.append(Turn(role or "user", "\n".join(each.text for each in run)))
    replies = Example(tuple(turns), frozenset(skipped)).replies
    return Example(tuple(turns[: replies[-1] + 1]), frozenset(skipped)) if replies else None


def said_in(record: Any) -> list[Said]:
    """The turns of a JSON record, which may be a turn itself. A `weight` of 0 is not learnt."""
    if isinstance(record, list):
        return [said for part in record if isinstance(part, dict) for said in _turn(part)]
    if not isinstance(record, dict):
        return []
    lists = [own for part in record.values() if isinstance(part, list) and (own := said_in(part))]
    if not lists:
        return _turn(record)
    turns, *others = lists
    if others and turns[-1].role != "assistant":  # a `prompt`, and then its `completion`
        turns += others[0]
    return [Said("system", joined(record.get("system"))), *turns]


def as_json(example: Example) -> str:
    """A line in the layout of `messages`, which `said_in` reads back."""
    messages = [
        {"role": turn.role, "content": turn.text} | ({"weight": 0} if n in example.skipped else {})
        for n, turn in enumerate(example.turns)
    ]
    return json.dumps({"messages": messages}, ensure_ascii=False)


def _turn(record: dict[str, Any]) -> list[Said]:
    record = {key.casefold(): value for key, value in record.items()}
    speaker = next((record[key] for key in SPEAKERS[:2] if key in record), None)
    if not isinstance(speaker, str):
        return []
    text = next((record[key] for key in _TEXTS if key in record), "")
    return [
        Said(
            ROLES.get(speaker.casefold()),
            joined(text),
            joined(record.get("weight")) not in ("0", "0.0"),
        )
    ]


def conversations_in(messages: Iterable[Said], is_endless: bool) -> Iterator[list[Said]]:
    """After a reply, a system prompt begins a new one. In an endless chat, so does a new day."""
    current: list[Said] = []
    turns = 0
    for said in messages:
        if current and current[-1].role == "assistant" != said.role:
            is_stale = turns >= _LONGEST_CHAT or said.day != current[-1].day
            if said.role == "system" or (is_endless and is_stale):
                yield current
                current, turns = [], 0
        turns += not current or current[-1].role != said.role
        current.append(said)
    yield current
