"""The text inside a file, by the file's ending. Each reader loads its library on first use."""

import itertools
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath

from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats import (
    aozora,
    conllu,
    docx,
    epub,
    handout,
    hyphens,
    markup,
    odt,
    pdf,
    plain,
    rtf,
    subtitles,
    xml_text,
)
from lmstudio.text.reading.formats.extracted import Extracted, Remark, Uninterpreted
from lmstudio.text.reading.formats.messages import chat_logs, json_exports, mail
from lmstudio.text.reading.formats.messages.message import read_messages
from lmstudio.text.reading.formats.pairs.reader import read_pairs
from lmstudio.text.reading.formats.tables import delimited, workbook
from lmstudio.text.reading.formats.tables.table import listed, preview, read_tables
from lmstudio.text.reading.sources import Unreadable

Reader = Callable[[bytes, TextOptions], Extracted]

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ALWAYS: dict[str, Reader] = {
    **dict.fromkeys((".html", ".htm"), markup.read_html),
    **dict.fromkeys((".md", ".markdown"), markup.read_markdown),
    ".xhtml": markup.read_xhtml,
    ".epub": epub.read_epub,
    ".pdf": pdf.read_pdf,
    ".docx": docx.read_docx,
    ".odt": odt.read_odt,
    ".rtf": rtf.read_rtf,
    handout.ENDING: handout.read_handout,
}
_UNLESS_PLAIN: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), delimited.read_delimited),
    **dict.fromkeys(_WORKBOOKS, workbook.read_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), json_exports.read_json),
    **dict.fromkeys((".eml", ".mbox"), mail.read_mail),
    **dict.fromkeys((".conllu", ".conll"), conllu.read_conllu),
    **dict.fromkeys((".srt", ".vtt", ".sbv"), subtitles.read_cues),
    **dict.fromkeys((".ass", ".ssa"), subtitles.read_ass),
    **dict.fromkeys((".xml", ".tei", ".fb2", ".ttml", ".rss", ".atom"), xml_text.read_xml),
}
_OTHER_FORMATS = (".doc", ".mobi", ".azw3", ".pages", ".numbers", ".pptx", ".parquet")
_OTHER_ARCHIVES = (".tar", ".tgz", ".bz2", ".xz", ".7z", ".rar")
# How a structured file begins, should it have lost its ending.
_OPENINGS = {
    ".json": r"""(?:\[\s*)?\{\s*"[^"\n]*"\s*:""",
    ".xml": r"<\?xml\s|<TEI\b",
    ".html": r"(?i:<!doctype html|<html\b)",
    ".srt": r"\d+\s*\n[\d:,.]+ --> ",
    ".vtt": r"WEBVTT\b",
    ".ass": r"\[Script Info\]",
    ".rtf": r"\{\\rtf",
}

ENDINGS = (".txt", ".js", *_ALWAYS, *_UNLESS_PLAIN, ".gz", ".zip")


def is_structured(name: str) -> bool:
    """Whether a file's ending is one for which the option `plain` matters."""
    return PurePath(name).suffix.lower() in _UNLESS_PLAIN


def has_markup(name: str) -> bool:
    """Whether a file's ending is one from which the text is extracted, even with `plain`."""
    return PurePath(name).suffix.lower() in _ALWAYS


def extract(name: str, data: bytes, options: TextOptions) -> Extracted:
    """Raises `Uninterpreted`, now or while the content is read, if it takes `plain` to read it."""
    if not options.pairs:
        return _extract(name, data, options)
    named = replace(options, column=options.question or options.answer)  # it shows the header
    return read_pairs(_extract(name, data, named), options)


def _extract(name: str, data: bytes, options: TextOptions) -> Extracted:
    ending = PurePath(name).suffix.lower()
    if ending in _OTHER_FORMATS:
        raise Unreadable(
            tr("This format is not read."), tr("Save it as plain text, DOCX, PDF or CSV.")
        )
    if ending in _OTHER_ARCHIVES:
        raise Unreadable(tr("Only zip and gzip archives are read."), tr("Unpack it first."))
    if reader := _ALWAYS.get(ending):
        return reader(data, options)
    if options.plain and ending in _WORKBOOKS:
        return workbook.read_cells(data, options)
    if options.plain:
        return plain.read_text(data, options.encoding, ask=False)
    return _UNLESS_PLAIN.get(ending, _read_unknown)(data, options)


def _read_unknown(data: bytes, options: TextOptions) -> Extracted:
    """Plain text, unless it is a mailbox, posts, a chat or a table: none needs an ending."""
    if mail.SEPARATOR.match(data):
        return mail.read_mail(data, options)
    source = plain.read_text(data, options.encoding)
    pieces = iter(source.pieces)
    opening = next(pieces, "")
    source = replace(source, pieces=itertools.chain([opening], pieces))
    if log := chat_logs.chat_log(opening):
        lines = itertools.chain.from_iterable(plain.lines_of(source.pieces))
        return read_messages(log.name, chat_logs.messages_of(log, lines), options, source)
    if json_exports.X_OPENING.match(opening):
        return json_exports.read_json(data, options)
    start = opening[:1000].lstrip()
    if ending := next((end for end, sign in _OPENINGS.items() if re.match(sign, start)), None):
        if ending == ".json" and (options.column or options.pairs):
            return json_exports.read_json(data, options)
        raise Uninterpreted(
            tr("It looks like a {ending} file, but was read as plain text.", ending=ending),
            tr("Give it that ending to read it without its markup."),
        )
    if not delimited.looks_like_a_table(opening, options.column):
        return _as_printed(source, opening)
    top = delimited.delimited_table(Extracted("", [opening]), options.column)
    if options.pairs or top.find(options.column) is not None:
        return read_tables([delimited.delimited_table(source, options.column)], options, source)
    doubt = Uninterpreted(
        tr("It looks like a table, but was read as plain text."),
        tr("To read one column, choose one of {names}.", names=listed(top.names)),
        column=None,
    )
    doubt.preview = preview(top)
    raise doubt


def _as_printed(source: Extracted, opening: str) -> Extracted:
    """Without what typists and scanners add to a book."""
    if aozora.has_signs(opening):
        pieces = map(aozora.without_signs, map("".join, plain.lines_of(source.pieces)))
        said = tr("Readings in 《》 and the typist’s notes were left out.")
        source.remarks.append(Remark(said))
        return replace(source, pieces=pieces)
    if hyphens.is_typeset(opening):
        source.remarks.append(Remark(tr("Words that were cut at the end of a line were joined.")))
        return replace(source, pieces=hyphens.with_whole_words(source.pieces))
    return source
