"""Where a file says that a heading or a division begins. Chapters are chosen from these."""

from dataclasses import dataclass

CONTENTS, PAGE, BACK = (
    11,
    21,
    99,
)  # levels: an e-book's contents, its files, and what follows a book
_OPENING = 300  # characters


@dataclass
class Mark:
    level: int  # 1 for the highest heading
    name: str = ""  # if the file gives one apart from the text
    is_chapter: bool = False  # the file says so
    opening: str = ""  # the text from here on, by which it is found again
    length: int = 0  # how much of that is the heading

    def end_heading(self) -> None:
        self.length = len(self.opening)


class Outline:
    def __init__(self) -> None:
        self.marks: list[Mark] = []
        self._open: list[Mark] = []

    def begin(self, mark: Mark) -> None:
        self.marks.append(mark)
        self._open.append(mark)

    def add(self, gap: str, text: str) -> None:
        """What is written next."""
        if self._open:
            for mark in self._open:
                mark.opening += (gap * bool(mark.opening) + text)[: _OPENING - len(mark.opening)]
            self._open = [mark for mark in self._open if len(mark.opening) < _OPENING]
