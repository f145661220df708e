"""The texts of an assignment: what was read of each file, packed and put into words."""

import hashlib
import itertools

import msgspec
import numpy as np

from lmstudio.base.display import counted
from lmstudio.base.language import sentences, tr
from lmstudio.text.reading.fields.field import Field
from lmstudio.text.reading.formats import handout, is_structured
from lmstudio.text.reading.formats.pairs.turns import as_json
from lmstudio.text.reading.formats.tables.table import listed
from lmstudio.text.reading.library import Library


def groups_in(library: Library, number: int) -> Field | None:
    """Those of one file's rows, if they have any."""
    documents = library.documents
    first, after = documents.file_starts[number : number + 2]
    rows = documents.own.files[documents.own.place(documents.kept[first])[0]].rows
    if not rows or not (documents.grouped_by or rows.roles.group):
        return None
    return documents.grouping.take(np.arange(first, after)).ordered()


def packed(library: Library, number: int, with_groups: bool) -> tuple[str, bytes]:
    """A name and its bytes. Only a file that is nothing but its text travels as it is."""
    file, grouping = library.files[number], groups_in(library, number)
    data = b"".join(file.blocks)
    if file.examples:
        lines = (as_json(each) + "\n" for each in file.examples)
        return file.name.removesuffix(".jsonl") + ".jsonl", "".join(lines).encode()
    if not file.rows:
        if hashlib.sha256(data).hexdigest() == file.sha256:
            return file.name, data
        own = handout.Handout([block.decode() for block in file.blocks])
    else:
        edges = itertools.pairwise([0, *file.rows.sizes.cumsum().tolist()])
        rows = [data[start : stop - 1].decode() for start, stop in edges]
        # A sender may be a name or a phone number. A number keeps the turns of a chat apart too.
        names = grouping.names if grouping else ()
        names = names if with_groups else tuple(f"#{n + 1}" for n in range(len(names)))
        groups = [names[n] for n in grouping.of.tolist()] if grouping else []
        own = handout.Handout([], rows, groups, file.is_conversation)
    return file.name.removesuffix(handout.ENDING) + handout.ENDING, msgspec.json.encode(own)


def described(library: Library, number: int, with_groups: bool) -> str:
    """What `packed` holds of a file."""
    file, grouping = library.files[number], groups_in(library, number)
    shown, parts = file.preview, [counted(file.characters, "character")]
    if file.rows and shown and shown.text is not None:
        parts = [tr("the column “{name}” and no other", name=shown.names[shown.text]), *parts]
    words = tr("{name}: {what}.", name=file.name, what=tr(", ").join(parts))
    if grouping and with_groups:
        groups = tr("Each row has its group: {names}.", names=listed(grouping.names))
        words = sentences(words, groups)
    elif not file.rows and (shown or is_structured(file.name)):
        words = sentences(words, tr("⚠ All that was read of it goes out, with every column."))
    opening = " ".join(file.blocks[0].decode()[:300].split())[:80]
    return sentences(words, tr("It begins “{text}”.", text=opening))
