"""HTML and Markdown: the paragraphs in reading order, without markup, scripts or styles."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats.extracted import Extracted
from lmstudio.text.reading.formats.layout import WORD_BREAK, Layout
from lmstudio.text.reading.formats.outline import Mark, Outline
from lmstudio.text.reading.formats.plain import read_text

_HIDDEN = {"title", "script", "style", "template", "noscript", "svg", "iframe", "rt", "rp"}
_HIDDEN |= {"annotation", "annotation-xml", "mphantom"}  # MathML's second copy of a formula
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BREAKS = (
    dict.fromkeys(("td", "th", "button", "label"), " ")
    | dict.fromkeys(("mi", "mn", "mo", "ms", "mtext"), WORD_BREAK)
    | dict.fromkeys(("li", "tr", "dt", "dd", "option"), "\n")
    | dict.fromkeys(("p", "div", "pre", "blockquote", "hr", "address", "center"), "\n\n")
    | dict.fromkeys((*_HEADINGS, "caption", "figcaption"), "\n\n")
    | dict.fromkeys(("table", "ul", "ol", "dl", "figure", "form", "details", "summary"), "\n\n")
    | dict.fromkeys(("article", "section", "header", "footer", "nav", "aside", "main"), "\n\n")
)
_NOT_TEXT = re.compile(r"(?<!\S)(?:(?:doc-)?(?:noteref|backlink)|footnote-ref|katex-html)(?!\S)")
# XHTML may close any element in its opening tag. To an HTML parser <title/> would never end.
_SELF_CLOSED = re.compile(r"<(title|script|style|iframe|textarea)\b[^<>]*/>")
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_OPENING_TAG = re.compile(r"<(?!(?:br|wbr|hr|img)\b)([\w-]+)[^>]*(?<!/)>", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---\n", re.DOTALL)


class _Page:
    """Takes the parser's events and lays the text out."""

    def __init__(self, outline: Outline | None, targets: Mapping[str, Mark]) -> None:
        self.layout = Layout(outline)
        self._targets = dict(targets)  # by id: where an e-book's contents lead
        self._heading: Mark | None = None
        self._hidden_depth = 0  # depth inside an element that is not shown
        self._preformatted = 0
        self._sup_text: list[str] = []  # the text of the superscript that is open
        self._sup_depth = 0
        self._inner_link = False  # a superscript that leads to a place in the book marks a note
        self._is_note = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]  # EPUB 2 books give MathML a prefix
        if self._targets and (mark := self._targets.pop(attributes.get("id", "#"), None)):
            self.layout.outline.begin(mark)
        if self._hidden_depth or tag in _HIDDEN or _is_left_out(attributes):
            self._hidden_depth += 1
        elif tag == "br":
            self.layout.break_line()
        else:
            self._preformatted += tag == "pre"
            self._sup_depth += tag == "sup"
            if tag in _HEADINGS:
                self._heading = Mark(int(tag[1]))
                self.layout.outline.begin(self._heading)
            if tag == "a":
                self._inner_link = "#" in (attributes.get("href") or "")
            self._break_at(tag)

    def end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if self._hidden_depth:
            self._hidden_depth -= 1
            self.layout.gap(WORD_BREAK * (tag == "a"))
            return
        self._preformatted -= tag == "pre"
        self._sup_depth -= tag == "sup"
        self._inner_link &= tag != "a"
        if tag in _HEADINGS and self._heading:
            self._heading.end_heading()
        if tag == "sup" and not self._sup_depth:
            self.layout.superscript("" if self._is_note else "".join(self._sup_text))
            self._sup_text, self._is_note = [], False
        self._break_at(tag)

    def data(self, text: str) -> None:
        if self._hidden_depth:
            return
        text = text.replace("\u00ad", "")  # a soft hyphen only marks where a word may break
        if self._sup_depth:
            self._sup_text.append(text)
            self._is_note |= self._inner_link and len(text.strip()) < 10
        elif self._preformatted:
            self.layout.trim(text, "\n")
        else:
            self.layout.collapse(text)

    def close(self) -> None:
        """The parser insists on this method."""

    def _break_at(self, tag: str) -> None:
        gap = _BREAKS.get(tag, "")
        if self._sup_depth and "\n" in gap:  # a superscript that was never closed
            self.layout.superscript("".join(self._sup_text))
            self._sup_text.clear()
        self.layout.gap(gap)


def _is_left_out(attributes: dict[str, str]) -> bool:
    if not attributes:
        return False
    roles = " ".join(attributes.get(name) or "" for name in ("role", "epub:type", "class"))
    return bool(
        "hidden" in attributes
        or _NOT_DISPLAYED.search(attributes.get("style") or "")
        or _NOT_TEXT.search(roles)
    )


def html_text(
    pieces: Iterable[str], outline: Outline | None = None, targets: Mapping[str, Mark] | None = None
) -> Iterator[str]:
    from lxml import etree

    page = _Page(outline, targets or {})
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)
    parser.feed(b" ")  # the parser refuses to close without having read anything
    for piece in pieces:
        parser.feed(piece.encode(errors="replace"))
        yield page.layout.take()
    parser.close()
    yield page.layout.finish()


def read_html(data: bytes, options: TextOptions) -> Extracted:
    source = read_text(data, options.encoding)
    return replace(source, pieces=html_text(source.pieces, source.outline))


def read_xhtml(
    data: bytes, options: TextOptions, targets: Mapping[str, Mark] | None = None
) -> Extracted:
    """By the HTML parser, since many e-books are not well-formed XML."""
    source = read_text(data, options.encoding)
    page = _SELF_CLOSED.sub("", "".join(source.pieces))
    return replace(source, pieces=html_text([page], source.outline, targets))


def read_markdown(data: bytes, options: TextOptions) -> Extracted:
    from markdown_it import MarkdownIt

    source = read_text(data, options.encoding)
    text = _FRONT_MATTER.sub("", "".join(source.pieces))
    # Line breaks are kept, so that a list of one item per line stays one.
    markdown = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    markdown.add_render_rule("html_inline", _inline_tag)
    return replace(source, pieces=html_text([markdown.render(text)], source.outline))


def _inline_tag(_: object, tokens: Sequence[Any], place: int, *rest: object) -> str:
    """A tag that its paragraph never closes is kept as text, like <unk> or List<String>."""
    tag: str = tokens[place].content
    if not (opening := _OPENING_TAG.fullmatch(tag)):
        return tag
    closing = f"</{opening[1].lower()}>"
    closed = any(token.content.lower() == closing for token in tokens[place : place + 200])
    return tag if closed else html.escape(tag)
