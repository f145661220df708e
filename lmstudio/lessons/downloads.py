"""What a step may have to download."""

from lmstudio.base.hub import Published
from lmstudio.base.tasks import Task
from lmstudio.lessons.worksheet import BOOK, PRETRAINED, Screen
from lmstudio.models.pretrained.catalogue import CATALOGUE
from lmstudio.text.reading import downloads

BASE = Published("distilbert/distilgpt2")


def published() -> dict[str, Published]:
    """Only those that the window offers, so that a worksheet cannot fetch whatever it likes."""
    return {offered.base.address: offered.base for offered in CATALOGUE} | {PRETRAINED: BASE}


def book_called(text: str) -> downloads.Download | None:
    return next((book for book in downloads.catalogue() if BOOK + book.file == text), None)


def needs_downloads(screen: Screen) -> bool:
    return bool(book_called(screen.source) or _bases(screen))


def bytes_lacking(screen: Screen) -> int:
    book = book_called(screen.source)
    absent = [base for base in _bases(screen) if base.on_hub and not base.snapshot()]
    models = sum(offered.size for offered in CATALOGUE if offered.base in absent)
    return models + (book.size if book and not book.path.is_file() else 0)


def fetch_for(screen: Screen) -> Task[None]:
    if book := book_called(screen.source):
        yield from downloads.fetch(book)
    for base in _bases(screen):
        from lmstudio.models.pretrained.download import fetch

        yield from fetch(base)


def _bases(screen: Screen) -> list[Published]:
    return [base for key, base in published().items() if key in screen.models]
