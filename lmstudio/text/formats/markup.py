"""HTML and Markdown: the paragraphs in reading order, without markup, scripts or styles."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lmstudio.text.formats.plain import Extracted, read_text

_UNSEEN = {"title", "script", "style", "template", "noscript", "svg", "iframe", "rt", "rp"}
_BREAKS = (
    dict.fromkeys(("td", "th", "button", "label"), " ")
    | dict.fromkeys(("li", "tr", "dt", "dd", "option"), "\n")
    | dict.fromkeys(("p", "div", "pre", "blockquote", "hr", "address", "center"), "\n\n")
    | dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "caption", "figcaption"), "\n\n")
    | dict.fromkeys(("table", "ul", "ol", "dl", "figure", "form", "details", "summary"), "\n\n")
    | dict.fromkeys(("article", "section", "header", "footer", "nav", "aside", "main"), "\n\n")
)
_SPACES = re.compile(r"[ \t\r\n\f]+")
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_OPENING_TAG = re.compile(r"<(?!(?:br|wbr|hr|img)\b)([\w-]+)[^>]*(?<!/)>", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A\ufeff?---\n\w+:.*?\n---\n", re.DOTALL)


class _Layout:
    """Takes the parser's events and lays the text out as a browser would."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._gap = ""  # the break owed before the next text
        self._begun = False
        self._unseen = 0  # depth inside an element that is not shown
        self._preformatted = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        hidden = "hidden" in attributes or _NOT_DISPLAYED.search(attributes.get("style") or "")
        if self._unseen or tag in _UNSEEN or hidden:
            self._unseen += 1
        elif tag == "br":
            self._gap = "\n\n" if "\n" in self._gap else "\n"
        else:
            self._preformatted += tag == "pre"
            self._owe(_BREAKS.get(tag, ""))

    def end(self, tag: str) -> None:
        if self._unseen:
            self._unseen -= 1
        else:
            self._preformatted -= tag == "pre"
            self._owe(_BREAKS.get(tag, ""))

    def data(self, text: str) -> None:
        if self._unseen:
            return
        text = text.replace("\u00ad", "")  # a soft hyphen only marks where a word may break
        if self._preformatted:
            words = text.strip("\n")
            before, after = text[:1] == "\n", text[-1:] == "\n"
        else:
            text = _SPACES.sub(" ", text)
            words = text.strip(" ")
            before, after = text[:1] == " ", text[-1:] == " "
        blank = "\n" if self._preformatted else " "
        self._owe(blank * before)
        if words:
            self.pieces.append(self._gap + words if self._begun else words)
            self._gap, self._begun = blank * after, True

    def close(self) -> None:
        self.pieces.append("\n" * self._begun)

    def _owe(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=["", " ", "\n", "\n\n"].index)


def html_text(pieces: Iterable[str]) -> Iterator[str]:
    from lxml import etree

    layout = _Layout()
    parser = etree.HTMLParser(target=layout, encoding="utf-8", huge_tree=True)
    parser.feed(b" ")  # the parser refuses to close without having read anything
    for piece in pieces:
        parser.feed(piece.replace("\ufeff", "").encode())
        yield "".join(layout.pieces)
        layout.pieces.clear()
    parser.close()
    yield "".join(layout.pieces)


def read_html(data: bytes, encoding: str | None) -> Extracted:
    source = read_text(data, encoding)
    return Extracted(source.encoding, html_text(source.pieces))


def read_markdown(data: bytes, encoding: str | None) -> Extracted:
    from markdown_it import MarkdownIt

    source = read_text(data, encoding)
    text = _FRONT_MATTER.sub("", "".join(source.pieces)).removeprefix("\ufeff")
    # Line breaks are kept, so that a list of one item per line stays one.
    markdown = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    markdown.add_render_rule("html_inline", _inline_tag)
    return Extracted(source.encoding, html_text([markdown.render(text)]))


def _inline_tag(_: object, tokens: Sequence[Any], place: int, *rest: object) -> str:
    """A tag that its paragraph never closes is being talked about, like <unk> or List<String>."""
    tag: str = tokens[place].content
    if not (opening := _OPENING_TAG.fullmatch(tag)):
        return tag
    closing = f"</{opening[1].lower()}>"
    closed = any(token.content.lower() == closing for token in tokens[place : place + 200])
    return tag if closed else html.escape(tag)
