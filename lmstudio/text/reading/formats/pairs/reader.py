"""The tables of a file as examples. A row is a pair, a whole conversation, or one message."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats.extracted import Batch, Example, Extracted, Remark
from lmstudio.text.reading.formats.pairs.columns import Found, named, pairs_in
from lmstudio.text.reading.formats.pairs.names import CHATS, has_roles
from lmstudio.text.reading.formats.pairs.senders import chats_in
from lmstudio.text.reading.formats.pairs.turns import conversations_in, example_of, said_in
from lmstudio.text.reading.formats.tables.table import Table, listed, preview
from lmstudio.text.reading.sources import Unreadable


def read_pairs(source: Extracted, options: TextOptions) -> Extracted:
    """Every sheet that holds examples is read. As text, an example is its turns, a line each."""
    read: list[tuple[Table, Found]] = []
    refusals: list[tuple[Table, Unreadable]] = []
    for table in sorted(source.tables, key=lambda table: not preview(table).has_pairs):
        try:
            read.append((table, _found_in(table, options, guess=not (read or refusals))))
        except Unreadable as refusal:
            refusals.append((table, refusal))
    if not read:
        raise refusals[0][1] if refusals else _no_pairs()
    if left := listed(table.title for table, _ in refusals):
        source.remarks.append(Remark(tr("Parts without pairs were left out: {names}.", names=left)))
    (main, first), examples = read[0], list[Example]()

    def rows() -> Iterator[Batch]:
        every, left_out = itertools.chain.from_iterable(own.conversations for _, own in read), 0
        while batch := list(itertools.islice(every, 500)):
            kept = [(example, said[-1].fields) for said in batch if (example := example_of(said))]
            examples.extend(example for example, _ in kept)
            left_out += len(batch) - len(kept)
            columns = {name: [dict(own).get(name, "") for _, own in kept] for name in first.fields}
            yield Batch([example.text for example, _ in kept], columns)
        if not examples:
            raise _no_pairs()
        if left_out:
            said = tr("Left out for lack of a question or an answer: {count:,}.", count=left_out)
            source.remarks.append(Remark(said))

    shown = preview(main)._replace(has_pairs=True, pair=first.pair)
    return replace(source, rows=rows(), preview=shown, examples=examples, is_conversation=False)


def _found_in(table: Table, options: TextOptions, guess: bool) -> Found:
    if table.text is not None or not has_roles(table.names, table.sample):
        is_chat = options.reply_as or (table.text is not None and not options.question)
        return chats_in(table, options.reply_as) if is_chat else pairs_in(table, options, guess)
    first = next(filter(None, table.batches))
    table = replace(table, batches=itertools.chain([first], table.batches))
    records = map(said_in, itertools.chain.from_iterable(table.batches))
    most = max(len(said_in(record)) for record in first[:50])
    if most == 1 and named(table, CHATS) is None:  # JSON with a turn to a record
        return Found(conversations_in(itertools.chain.from_iterable(records), is_endless=False))
    return Found(records) if most > 1 else chats_in(table, options.reply_as)


def _no_pairs() -> Unreadable:
    return Unreadable(
        tr("It holds no question that has an answer."),
        tr("Give a table with a column of each, or read it as running text."),
        pairs=False,
    )
