"""Our own file for a text that is handed out: what was read of a file, and nothing else of it."""

import msgspec

from lmstudio.base.arrays import chunks
from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats.extracted import Batch, Extracted, Roles
from lmstudio.text.reading.sources import Unreadable

ENDING = ".lmtext"


class Handout(msgspec.Struct, omit_defaults=True):
    pieces: list[str] = []  # of one document
    rows: list[str] = []  # or a document to a row
    groups: list[str] = []  # of each row
    is_conversation: bool = False


def read_handout(data: bytes, options: TextOptions) -> Extracted:
    damaged = Unreadable(tr("It is damaged."), tr("Ask for it again."))
    try:
        own = msgspec.json.decode(data, type=Handout)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise damaged from error
    if len(own.groups) not in (0, len(own.rows)):
        raise damaged
    if not own.rows:
        return Extracted("utf-8", own.pieces)
    rows = (
        Batch(own.rows[part], {"group": own.groups[part]}, Roles("group"))
        if own.groups
        else Batch(own.rows[part])
        for part in chunks(len(own.rows), 2000)
    )
    return Extracted("utf-8", rows=rows, is_conversation=own.is_conversation)
