"""The manual, shown from the same pages as in docs/."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from lmstudio.base.language import language, tr
from lmstudio.base.places import bundled
from lmstudio.gui.theme import scaled_font
from lmstudio.gui.widgets.layout import named, row

PAGES = (
    "tour",
    "projects",
    "exploring",
    "inspect",
    "cells",
    "lessons",
    "class",
    "sharing",
    "texts",
    "words",
    "pretrained",
    "chat",
    "methods",
    "installing",
    "command-line",
    "python-api",
    "run-format",
    "performance",
    "architecture",
)
_PICTURE_WIDTH = 720


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Manual"))
        self.resize(1020, 660)
        self._pages = list(map(_text_of, PAGES))
        self.contents = named(QListWidget(), tr("Pages"))
        self.contents.setFixedWidth(200)
        self.contents.addItems([page.partition("\n")[0].lstrip("# ") for page in self._pages])
        self.browser = named(QTextBrowser(openLinks=False), tr("Manual page"))
        self.browser.setFont(scaled_font(1.08))
        self.browser.document().setDocumentMargin(18)
        self.setLayout(row(self.contents, self.browser, margin=10, gap=10))
        self.contents.currentRowChanged.connect(self._show_page)
        self.browser.anchorClicked.connect(self._follow)
        self.contents.setCurrentRow(0)

    def _show_page(self, number: int) -> None:
        self.browser.setMarkdown(self._pages[number])
        ratio = self.devicePixelRatioF()
        for name in re.findall(r"!\[.*?\]\((.*?)\)", self._pages[number]):
            picture = QImage(str(bundled(f"docs/{name}")))
            picture = picture.scaledToWidth(
                int(_PICTURE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation
            )
            picture.setDevicePixelRatio(ratio)
            self.browser.document().addResource(
                QTextDocument.ResourceType.ImageResource, QUrl(name), picture
            )
        self.browser.document().markContentsDirty(0, self.browser.document().characterCount())

    def _follow(self, link: QUrl) -> None:
        page = link.path().partition(".")[0]
        if page in PAGES:
            self.contents.setCurrentRow(PAGES.index(page))
        elif link.scheme() == "https":
            QDesktopServices.openUrl(link)


def _text_of(page: str) -> str:
    """In the window's language, if it has been translated."""
    translated = bundled(f"docs/{page}.{language()}.md")
    return (translated if translated.is_file() else bundled(f"docs/{page}.md")).read_text("utf-8")
