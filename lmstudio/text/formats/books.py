"""EPUB and DOCX, which are both zip archives of XML."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote

from lmstudio.text import sources
from lmstudio.text.formats.markup import read_html
from lmstudio.text.formats.plain import Extracted, Unreadable

# XHTML may close any element in its opening tag. To an HTML parser <title/> would never end.
_SELF_CLOSED = re.compile(rb"<(title|script|style|iframe|textarea)\b[^<>]*/>")
_WORD_XML = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"


def read_epub(data: bytes, encoding: str | None) -> Extracted:
    return Extracted("EPUB", _chapters(data))


def read_docx(data: bytes, encoding: str | None) -> Extracted:
    return Extracted("DOCX", _paragraphs(data))


def _open(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > sources.SIZE_LIMIT:
        raise sources.TooLarge
    return archive


def _chapters(data: bytes) -> Iterator[str]:
    from lxml import etree

    try:
        book = _open(data)
        container = etree.fromstring(book.read("META-INF/container.xml"))
        package_path = container.find(".//{*}rootfile").get("full-path")
        package = etree.fromstring(book.read(package_path))
        files = {item.get("id"): item.get("href") for item in package.iter("{*}item")}
        locked = set()
        if "META-INF/encryption.xml" in book.namelist():
            encryption = etree.fromstring(book.read("META-INF/encryption.xml"))
            locked = {unquote(item.get("URI")) for item in encryption.iter("{*}CipherReference")}
        gap = ""
        for reference in package.iter("{*}itemref"):  # the spine, which is the reading order
            relative = unquote(files[reference.get("idref")])
            path = posixpath.normpath(posixpath.join(posixpath.dirname(package_path), relative))
            if path in locked:
                raise Unreadable("This e-book is locked (DRM). Open a copy without a lock.")
            chapter = _SELF_CLOSED.sub(b"", book.read(path))
            if chapter and (text := "".join(read_html(chapter, None).pieces)):
                yield gap + text
                gap = "\n"
    except (zipfile.BadZipFile, etree.XMLSyntaxError, KeyError, AttributeError, TypeError) as error:
        raise Unreadable("It is not a complete EPUB book. Download it again.") from error


def _paragraphs(data: bytes) -> Iterator[str]:
    import docx
    from lxml import etree

    try:
        _open(data)
        body = docx.Document(io.BytesIO(data)).element.body
    except (zipfile.BadZipFile, etree.XMLSyntaxError, KeyError, ValueError) as error:
        raise Unreadable(
            "It is locked or not a complete DOCX document. Save it again without a password."
        ) from error
    etree.strip_elements(body, _FALLBACK, f"{_WORD_XML}moveFrom")  # second copies of a text
    gap = ""
    for paragraph in body.iter(f"{_WORD_XML}p"):  # in document order, inside tables too
        runs = paragraph.iter(f"{_WORD_XML}r")  # also those in links and tracked insertions
        own = (run for run in runs if next(run.iterancestors(paragraph.tag)) is paragraph)
        if (text := "".join(run.text for run in own)).strip():
            yield gap + text + "\n"
            gap = "\n"
