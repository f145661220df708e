"""The text inside a file, by the file's ending. Each reader loads its library on first use."""

from pathlib import PurePath

from lmstudio.text.formats import books, markup, pdf, plain
from lmstudio.text.formats.plain import Extracted

_READERS = {
    ".htm": markup.read_html,
    ".html": markup.read_html,
    ".xhtml": markup.read_html,
    ".md": markup.read_markdown,
    ".markdown": markup.read_markdown,
    ".epub": books.read_epub,
    ".docx": books.read_docx,
    ".pdf": pdf.read_pdf,
    **dict.fromkeys((".doc", ".odt", ".rtf", ".mobi", ".azw3", ".pages"), plain.refuse_format),
    **dict.fromkeys((".tar", ".tgz", ".bz2", ".xz", ".7z", ".rar"), plain.refuse_archive),
}

ENDINGS = (".txt", ".md", ".html", ".htm", ".epub", ".pdf", ".docx", ".gz", ".zip")


def extract(name: str, data: bytes, encoding: str | None) -> Extracted:
    return _READERS.get(PurePath(name).suffix.lower(), plain.read_text)(data, encoding)
