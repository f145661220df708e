"""From all that was read to the documents that the options ask for, without reading again."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.documents import Documents
from lmstudio.text.reading.fields.about import About, about_files, rows_in
from lmstudio.text.reading.fields.edits import read_edits
from lmstudio.text.reading.fields.own import OF_CHAPTERS
from lmstudio.text.reading.formats.extracted import Remark
from lmstudio.text.reading.formats.tables.table import caseless, listed
from lmstudio.text.reading.library import Library, Selection


def selected(library: Library, options: TextOptions) -> Library:
    """In chapters, with the user's fields, filtered and grouped."""
    read, asked = library.as_read, options.selecting()
    if not asked:
        return read
    if (known := read.selections.get(repr(asked))) is None:
        known = read.selections[repr(asked)] = _select(read, options)
    return known


def _select(read: Library, options: TextOptions) -> Library:
    about = about_files(options.about, read.files) if options.about else About({}, [], [])
    given = set(map(caseless, [*read.own_fields.columns, *about.values]))
    implied = (OF_CHAPTERS.keys() - given) & set(map(caseless, options.fields_named()))
    whole = read.in_chapters if options.chapters or implied else read
    own = whole.own_fields
    every = Documents(own.files, own, about.values, list(read_edits(options.edits, own)))
    kept = ~np.isin(every.files, about.itself)
    for condition in options.conditions():
        kept &= every.meeting(condition, kept)
    edges = zip(own.files, own.starts, own.starts[1:], strict=False)
    files = tuple(file.keeping(kept[a:b]) for file, a, b in edges if kept[a:b].any())
    if not files:
        raise StudioError(tr("There is no text to read."), about=None)
    chosen = None if kept.all() else np.flatnonzero(kept)
    group, remarks = options.group, [*whole.general, *about.remarks]
    if group and options.plain and caseless(group) not in map(caseless, every.fields):
        unused = tr("No file was read as a table, so the column “{name}” was not used.", name=group)
        group, remarks = None, [*remarks, Remark(unused)]
    documents = Documents(files, own, about.values, every.edits, chosen, group)
    if whole is not read:
        remarks += _on_chapters(read)
    selection = Selection(read, whole, documents)
    return replace(whole, files=files, general=tuple(remarks), selection=selection)


def selected_alike(library: Library, options: TextOptions) -> Library:
    """A second text, such as one that is held out. A filter holds for it too where it can."""
    options = replace(
        options, group=None if caseless(options.group or "") != "chapter" else "chapter"
    )
    with suppress(StudioError):
        return selected(library, options)
    in_chapters = options.chapters or "chapter" in map(caseless, options.fields_named())
    library, holding = selected(library, TextOptions(chapters=in_chapters)), list[str]()
    for condition in options.conditions():
        with suppress(StudioError):
            where = "\n".join([*holding, condition])
            library = selected(library, TextOptions(chapters=in_chapters, where=where))
            holding.append(condition)
    return library


def changed(library: Library, options: TextOptions, changes: dict[str, Any]) -> TextOptions:
    """The options with some changes, and without a grouping or filter whose field these take."""
    new, documents = replace(options, **changes), library.documents
    lost = (
        set(OF_CHAPTERS) - set(documents.own.columns) if options.chapters > new.chapters else set()
    )
    if (new.about, new.edits) != (options.about, options.edits):
        named = {caseless(cell) for row in rows_in(new.about)[:30] for cell in row}
        named |= {caseless(row[1]) for row in rows_in(new.edits)}
        lost |= (
            set(map(caseless, documents.given)) - named - set(map(caseless, documents.own.names))
        )
    if new.plain > options.plain:
        lost |= set(map(caseless, documents.own.columns))
    lost |= {caseless(new.column)} if new.column and new.column != options.column else set()
    conditions = (c for c in new.conditions() if caseless(c.partition("=")[0]) not in lost)
    group = None if caseless(new.group or "") in lost else new.group
    return replace(new, group=group, where="\n".join(conditions))


def _on_chapters(read: Library) -> list[Remark]:
    books = [file for file in read.files if not file.rows]
    none = [file.name for file in books if not file.outline]
    remarks = []
    if none:
        remarks.append(Remark(tr("No chapters were found in {names}.", names=listed(none))))
    if any(
        file.sizes[0] - sum(c.stop - c.start for c in file.outline) > 10
        for file in books
        if file.outline
    ):
        remarks.append(Remark(tr("Title pages and tables of contents are in no chapter.")))
    return remarks
