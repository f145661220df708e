"""EPUB: the chapters in the order of the spine."""

import posixpath
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats.extracted import Extracted, Remark
from lmstudio.text.reading.formats.markup import read_xhtml
from lmstudio.text.reading.formats.outline import CONTENTS, PAGE, Mark, Outline
from lmstudio.text.reading.formats.package import opened
from lmstudio.text.reading.formats.xml_tree import Element, parse
from lmstudio.text.reading.sources import Unreadable

_PAGES = ("html", "x-dtbook+xml", "x-oeb1-document", "/xml")  # found in the media type of a text


def read_epub(data: bytes, options: TextOptions) -> Extracted:
    remarks, outline = list[Remark](), Outline()
    pieces = _pages(data, options, remarks, outline)
    return Extracted("EPUB", pieces, remarks=remarks, outline=outline)


def _pages(
    data: bytes, options: TextOptions, remarks: list[Remark], outline: Outline
) -> Iterator[str]:
    damaged = Unreadable(tr("It is not a complete EPUB book."), tr("Download it again."))
    with opened(data, damaged) as book:
        # Books made on Windows or a Mac may spell a name in two ways, and readers put up with it.
        members = {_casefolded(name): name for name in book.namelist()}
        members |= {name: name for name in book.namelist()}
        locked = set()
        if "META-INF/encryption.xml" in members:
            ciphers = parse(book.read("META-INF/encryption.xml")).iter("{*}CipherReference")
            locked = {unquote(cipher.get("URI", "")) for cipher in ciphers}
        gap, missing, contents = "", [], _contents(book)
        for path in dict.fromkeys(_spine(book)):
            if path in locked:
                raise Unreadable(
                    tr("This e-book is locked (DRM)."), tr("Open a copy without a lock.")
                )
            if not (member := members.get(path) or members.get(_casefolded(path))):
                missing.append(path)
                continue
            if not (page := book.read(member)):
                continue
            chapter = read_xhtml(page, options, targets := contents.get(path, {}))
            if text := "".join(chapter.pieces):
                for mark in filter(None, (targets.get(""), Mark(PAGE))):
                    outline.marks.append(replace(mark, opening=text[:300]))
                outline.marks += chapter.outline.marks
                yield gap + text
                gap = "\n"
            remarks += chapter.remarks
    if missing and not gap:
        raise damaged
    if missing:
        names = ", ".join(map(posixpath.basename, missing[:5]))
        remarks.append(
            Remark(
                tr(
                    "Pages that the book lists are missing ({count:,}): {names}.",
                    count=len(missing),
                    names=names,
                )
            )
        )


def _contents(book: zipfile.ZipFile) -> dict[str, dict[str, Mark]]:
    """Where its table of contents leads, by page and by id. It can be read without one."""
    found = defaultdict[str, dict[str, Mark]](dict)
    names = [n for n in book.namelist() if re.search(r"\.ncx$|(?:nav|toc)\.x?html$", n.lower())]
    for name in sorted(names, key=lambda name: not name.endswith(".ncx"))[:1]:
        with suppress(SyntaxError):
            root = parse(book.read(name))
            for link in next(root.iter("{*}navMap", "{*}nav"), root).iter("{*}content", "{*}a"):
                entry = link.getparent()
                label = link if link.get("href") else entry.find("{*}navLabel")
                words = "" if label is None else " ".join("".join(label.itertext()).split())
                page, _, place = unquote(link.get("src") or link.get("href") or "").partition("#")
                path = posixpath.normpath(posixpath.join(posixpath.dirname(name), page))
                depth = len(list(entry.iterancestors(entry.tag)))
                found[path][place] = Mark(CONTENTS + min(depth, 8), words)
    return found


def _spine(book: zipfile.ZipFile) -> Iterator[str]:
    """The paths of the pages of text, in reading order."""
    root = next(parse(book.read("META-INF/container.xml")).iter("{*}rootfile")).attrib["full-path"]
    package = parse(book.read(root))
    items = {item.get("id"): item for item in package.iter("{*}item")}
    for reference in package.iter("{*}itemref"):
        if (item := items.get(reference.get("idref"))) is None:
            yield reference.get("idref", "")
        elif (page := _as_text(item, items)) is not None:
            relative = unquote(page.get("href", "").partition("#")[0])
            yield posixpath.normpath(posixpath.join(posixpath.dirname(root), relative))


def _as_text(item: Element, items: dict[str, Element]) -> Element | None:
    """A picture has no text, but it may fall back on something that has."""
    for _ in range(10):  # a chain of fallbacks may run in a circle
        fallback = items.get(item.get("fallback", ""))
        kind = item.get("media-type", "html")
        if "html" in kind or (fallback is None and any(page in kind for page in _PAGES)):
            return item
        if (item := fallback) is None:
            break
    return None


def _casefolded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
