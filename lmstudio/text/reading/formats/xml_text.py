"""TEI editions and any other XML: the text between the tags."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lmstudio.base.language import tr
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats.extracted import Extracted, Uninterpreted
from lmstudio.text.reading.formats.layout import LINE, PARAGRAPH, WORD_BREAK, Layout
from lmstudio.text.reading.formats.markup import html_text, read_xhtml
from lmstudio.text.reading.formats.outline import BACK, Mark, Outline
from lmstudio.text.reading.formats.plain import read_text
from lmstudio.text.reading.formats.xml_tree import Element, name_of, parse, walk

_TEI_ROOTS = {"TEI", "TEI.2", "teiCorpus", "teiCorpus.2"}
_NOT_TEXT = {
    **dict.fromkeys(
        _TEI_ROOTS,
        frozenset(("teiHeader", "facsimile", "standOff", "fw", "del", "figDesc", "desc", "rt")),
    ),
    "FictionBook": frozenset(("description", "binary", "stylesheet")),
    "tt": frozenset(("head",)),  # TTML subtitles
}
_GAPS = (
    dict.fromkeys(("p", "para", "ab", "div", "head", "lg", "sp", "u", "stage"), PARAGRAPH)
    | dict.fromkeys(("l", "lb", "br", "speaker", "item", "row", "castItem", "note"), LINE)
    | dict.fromkeys(("cell", "pb", "cb", "gap", "w", "s", "role", "roleDesc", "label"), WORD_BREAK)
    | dict.fromkeys(("hi", "b", "i", "em", "strong", "emphasis", "italic", "span", "sub"), "")
    | dict.fromkeys(("c", "pc"), "")
)
# TEI elements that may begin or end inside a word, or that hold one of several readings.
_IN_A_WORD = frozenset(
    """emph choice corr sic reg orig expan abbr ex am app lem rdg rdgGrp subst add supplied
    unclear damage g m seg ruby rb anchor milestone""".split()  # noqa: SIM905
)
# Of several readings the editor's is kept, else the first.
_READINGS = {"choice": ("corr", "reg", "expan"), "app": ("lem",), "rdgGrp": ("lem",)}
_DIVISIONS = {"div", "div1", "div2", "div3", "section", "chapter", "back", "head", "title"}
_NAME = re.compile(r"\w*[nN]ame|rs|ref|title|term|foreign|date|q|said|quote")
_ESCAPED_HTML = re.compile(r"</(?:p|a|b|i|em|div|span|strong|li)>|<br\s*/?>")


def read_xml(data: bytes, options: TextOptions) -> Extracted:
    source = read_text(data, options.encoding)
    try:
        root = parse(source)
    except SyntaxError as error:
        raise Uninterpreted(
            tr(
                "It is not well-formed XML at line {line:,}, so it was read as plain text.",
                line=error.lineno,
            ),
            tr("Mend that line to read it without its tags."),
        ) from error
    if name_of(root) == "html":
        return read_xhtml(data, options)
    return replace(source, pieces=_text(root, source.outline))


def _text(root: Element, outline: Outline) -> Iterator[str]:
    layout, is_tei = Layout(outline), name_of(root) in _TEI_ROOTS
    not_text = _NOT_TEXT.get(name_of(root), frozenset()) | {"teiHeader"}
    joined = False  # just after a line that was broken inside a word
    mixed = [False]  # for each open element, whether it has text beside its children
    found = False

    def is_skipped(element: Element) -> bool:
        return name_of(element) in not_text or (
            is_tei and (_is_another_reading(element) or _is_a_footnote(element))
        )

    for count, (event, element) in enumerate(walk(root, is_skipped)):
        name, text = name_of(element), (element.text if event == "start" else element.tail) or ""
        if event == "end":
            mixed.pop()
        if name in _DIVISIONS and element is not root:
            _note_division(outline, event, element)
        if element.get("break") == "no":
            layout.join()
            joined = True
        elif event != "skip" and not joined and not (is_tei and name in _IN_A_WORD):
            inline_u = name == "u" and not is_tei  # underlining, where TEI has an utterance
            # What follows a name is as it was written: its 's, or a case ending.
            ends_a_name = is_tei and event == "end" and (element.text or len(element))
            gap = LINE if not mixed[-1] else "" if ends_a_name else WORD_BREAK
            layout.gap("" if inline_u else _GAPS.get(name, gap))
        if event == "start":
            own = (text, *(child.tail for child in element))
            is_phrase = is_tei and mixed[-1] and bool(_NAME.fullmatch(name))
            mixed.append(name in _GAPS or is_phrase or any(part and part.strip() for part in own))
        holder = element if event == "start" else element.getparent()
        if text.strip():
            if not is_tei and _ESCAPED_HTML.search(text):  # as feeds and blog exports have it
                layout.write("".join(html_text([text])).strip())
            else:
                layout.collapse(text.lstrip() if joined else text)
            found, joined = True, False
        elif text and not joined and name_of(holder) not in _READINGS:
            layout.gap(" ")
        if count % 4096 == 0:
            yield layout.take()
    if not found:
        raise Uninterpreted(
            tr("It has no text between its XML tags, so it was read as plain text.")
        )
    yield layout.finish()


def _note_division(outline: Outline, event: str, element: Element) -> None:
    name, kind = name_of(element), element.get("type") or name_of(element)
    if name in ("head", "title"):
        if event == "end" and outline.marks and name_of(element.getparent()) in _DIVISIONS:
            outline.marks[-1].end_heading()
    elif event == "start" and name == "back":
        outline.begin(Mark(BACK))
    elif event == "start":
        above = [name_of(each) for each in element.iterancestors()]
        has_head = any(name_of(child) in ("head", "title") for child in element[:5])
        label = f"{kind.title()} {element.get('n')}" if element.get("n") and not has_head else ""
        if "front" not in above:
            level = 1 + min(sum(each in _DIVISIONS for each in above), 8)
            outline.begin(Mark(level, label, kind.lower() == "chapter"))


def _is_another_reading(element: Element) -> bool:
    parent = element.getparent()
    if parent is None or not (preferred := _READINGS.get(name_of(parent))):
        return False
    offered = parent[:20]
    chosen = (one for one in offered if name_of(one) in preferred or _holds_the_lemma(one))
    return element is not next(chosen, offered[0])


def _holds_the_lemma(group: Element) -> bool:
    return name_of(group) == "rdgGrp" and any(
        name_of(one) == "lem" or _holds_the_lemma(one) for one in group
    )


def _is_a_footnote(element: Element) -> bool:
    """A note that stands in running text. One between paragraphs is read like them."""
    if name_of(element) != "note" or (parent := element.getparent()) is None:
        return False
    beside = (parent.text, element.tail, getattr(element.getprevious(), "tail", ""))
    return name_of(parent) in ("p", "l", "s") or any(text and text.strip() for text in beside)
