"""Word's DOCX, in its transitional and its strict form, which differ only in their namespaces.

mammoth 1.13 is not used: it keeps hidden text, and loses formulas and words that have ruby.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote

from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats.extracted import Extracted
from lmstudio.text.reading.formats.layout import WORD_BREAK, Layout
from lmstudio.text.reading.formats.outline import Mark, Outline
from lmstudio.text.reading.formats.package import opened
from lmstudio.text.reading.formats.xml_tree import Element, attribute, name_of, parse, walk
from lmstudio.text.reading.sources import Unreadable

# Format, deletions, and readings above Japanese words.
_NOT_TEXT = {"pPr", "rPr", "del", "moveFrom", "rt"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_OFF = ("0", "false", "off")

Format = dict[str, str]  # the properties of a run of text, such as vanish or vertAlign


def read_docx(data: bytes, options: TextOptions) -> Extracted:
    outline = Outline()
    return Extracted("DOCX", _paragraphs(data, outline), outline=outline)


def _paragraphs(data: bytes, outline: Outline) -> Iterator[str]:
    damaged = Unreadable(
        tr("It is locked or not a complete DOCX document."), tr("Save it again without a password.")
    )
    with opened(data, damaged) as package:
        main = _related_part(package, "", "/officeDocument") or "word/document.xml"
        document = parse(package.read(main))
        styles_part = _related_part(package, main, "/styles")
        styles = _styles(parse(package.read(styles_part))) if styles_part else {}
    gap = ""
    events = walk(document, _is_not_text)
    for count, (event, element) in enumerate(events):
        is_paragraph = event == "start" and name_of(element) == "p"
        if is_paragraph and (text := _text(element, styles)).strip():
            if level := _heading_level(element, styles):
                outline.begin(Mark(level, length=len(text)))
            outline.add(gap, text + "\n")
            yield gap + text + "\n"
            gap = "\n"
        elif count % 4096 == 0:
            yield ""


def _heading_level(paragraph: Element, styles: dict[str, Format]) -> int:
    """1 for the highest, and 0 for body text."""
    own = _format(paragraph.find("{*}pPr"), styles, "pStyle")
    if named := re.fullmatch(r"heading ?([1-9])", own.get("name") or own.get("pStyle", ""), re.I):
        return int(named[1])
    return int(level) + 1 if (level := own.get("outlineLvl", "")) in tuple("012345678") else 0


def _is_not_text(element: Element) -> bool:
    """A Fallback repeats a Choice for older programs. It is read only if that has no text."""
    if name_of(element) != "Fallback":
        return name_of(element) in _NOT_TEXT
    return element.getparent().find("{*}Choice//{*}t") is not None


def _text(paragraph: Element, styles: dict[str, Format]) -> str:
    """Without the paragraphs of its text boxes, which follow it."""
    layout, formats = Layout(), [_format(paragraph.find("{*}pPr"), styles, "pStyle", own=False)]

    def is_skipped(element: Element) -> bool:
        return element is not paragraph and (name_of(element) == "p" or _is_not_text(element))

    for event, element in walk(paragraph, is_skipped):
        name = name_of(element)
        if name == "r" and event == "start":
            formats.append(formats[0] | _format(element.find("{*}rPr"), styles, "rStyle"))
        elif name == "r":
            formats.pop()
        elif event != "start" or formats[-1].get("vanish", "0") not in _OFF:
            continue
        elif name != "t":
            layout.write(_CHARACTERS.get(name, ""))
        elif "/math" in element.tag:  # each part of a formula stands alone
            layout.gap(WORD_BREAK)
            layout.write(element.text or "")
            layout.gap(WORD_BREAK)
        elif formats[-1].get("vertAlign") == "superscript":
            layout.superscript(element.text or "")
        else:
            layout.write(element.text or "")
    return layout.take()


def _format(properties: Element, styles: dict[str, Format], style: str, own: bool = True) -> Format:
    if properties is None:
        return {}
    values = _properties(properties)
    return styles.get(values.get(style, ""), {}) | (values if own else {})


def _properties(properties: Element) -> Format:
    return {name_of(child): attribute(child, "val") or "on" for child in properties}


def _styles(root: Element) -> dict[str, Format]:
    """What each style, with those that it is based on, does to a run, and its outline level."""
    by_id = {attribute(style, "styleId") or "": style for style in root.iter("{*}style")}
    formats = {}
    for name, style in by_id.items():
        merged: Format = {"name": _properties(style).get("name", "")}
        for _ in range(10):  # styles may be based on each other in a circle
            for properties in style.iterchildren("{*}rPr"):
                merged = _properties(properties) | merged
            for level in style.iterfind("{*}pPr/{*}outlineLvl"):
                merged.setdefault("outlineLvl", attribute(level, "val") or "")
            if (style := by_id.get(_properties(style).get("basedOn", "\0"))) is None:
                break
        formats[name] = merged
    return formats


def _related_part(package: zipfile.ZipFile, part: str, relation: str) -> str | None:
    """The part that `part` links to. A link to a missing part is ignored, as Word ignores it."""
    folder, name = posixpath.split(part)
    links, present = posixpath.join(folder, "_rels", name + ".rels"), package.namelist()
    for link in parse(package.read(links)) if links in present else ():
        target = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", ""))))
        if link.get("Type", "").endswith(relation) and target.lstrip("/") in present:
            return str(target.lstrip("/"))
    return None
