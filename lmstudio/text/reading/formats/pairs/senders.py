"""A table with a message to a row. One sender's are the replies, to what all the others said."""

import itertools
from collections import Counter
from collections.abc import Iterator

from lmstudio.base.language import tr
from lmstudio.text.reading.formats.pairs.columns import Found, Undecided, cells_of, named
from lmstudio.text.reading.formats.pairs.names import CHATS, ROLES, SPEAKERS
from lmstudio.text.reading.formats.pairs.turns import Said, conversations_in
from lmstudio.text.reading.formats.tables.table import Table, caseless
from lmstudio.text.reading.formats.tables.text_column import candidates
from lmstudio.text.reading.sources import Unreadable


def chats_in(table: Table, reply_as: str | None) -> Found:
    speaker = named(table, SPEAKERS) if table.group is None else table.group
    texts = (n for n in candidates(table.names, table.sample) if n != speaker)
    text = next(texts, None) if table.text is None else table.text
    if speaker is None or text is None:
        cause = tr("It does not say who sent each message.")
        raise Unreadable(cause, tr("Give it a column called “sender”."))
    columns = (speaker, text, named(table, ("date",)), named(table, CHATS))

    def conversations() -> Iterator[list[Said]]:
        rows = [row for row in cells_of(table, columns) if row[1]]
        senders = [name for name, _ in Counter(row[0] for row in rows).most_common()]
        roles, are_people = {name: ROLES.get(name.casefold()) for name in senders}, False
        if reply_as or "assistant" not in roles.values():
            chosen = _sender(senders, reply_as)
            are_people = roles[chosen] != "assistant"
            roles = {name: role if role == "system" else "user" for name, role in roles.items()}
            roles[chosen] = "assistant"
        for chat, own in itertools.groupby(rows, lambda row: row[3]):
            messages = (Said(roles[sender], words, day=day) for sender, words, day, _ in own)
            yield from conversations_in(messages, is_endless=are_people or not chat)

    return Found(conversations())


def _sender(senders: list[str], name: str | None) -> str:
    """By the whole name in any letter case, or by a part that fits only one."""
    found = [each for each in senders if name and caseless(name) in caseless(each)]
    found = [each for each in found if caseless(each) == caseless(name or "")] or found
    if len(found) == 1 or name in found:
        return name if name in found else found[0]
    cause = tr("It is unclear whose replies are to be learnt.")
    if name and not found:
        cause = tr("Nobody in it is called “{name}”.", name=name)
    raise Undecided(cause, "reply_as", found or senders)
