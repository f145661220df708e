"""One passage three times: as written, as tokens, and as ids."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt

from lmstudio.base.display import counted, visible
from lmstudio.gui.jobs import Jobs
from lmstudio.gui.widgets.layout import beside, column, label, row, slider
from lmstudio.gui.widgets.panels import Card, Lazy
from lmstudio.gui.widgets.token_text import Marks, TokenText, editor_places
from lmstudio.text.corpus import Corpus

_TOKENS = 900
_LONGEST = 20_000  # characters, should a token be enormous
_WASHES = (0, 2, 4, 3)


@dataclass(frozen=True)
class _Passage:
    start: int
    ids: list[int]
    panes: list[tuple[str, list[tuple[int, int]]]]  # each pane's text, and its tokens' places


def _passage(corpus: Corpus, start: int) -> _Passage:
    """One block of a book, or as many rows as fill the panes, each on a line of its own."""
    raw, places, row_ends = "", list[tuple[int, int]](), set[int]()
    while len(places) < _TOKENS and (at := start + len(places)) < len(corpus.ids):
        block = corpus.block_at(at)
        spans = corpus.spans(block)[at - corpus.block_starts[block] :][: _TOKENS - len(places)]
        left = spans[0].start if at > corpus.block_starts[block] else 0
        places += [(len(raw) + span.start - left, len(raw) + span.stop - left) for span in spans]
        raw += corpus.blocks[block].text[left : spans[-1].stop]
        if not corpus.library.documents.are_rows[corpus.document_at(at)]:
            break
        raw += "\n"
        row_ends.add(len(places) - 1)
    raw = raw[:_LONGEST]
    places = [(min(left, len(raw)), min(right, len(raw))) for left, right in places]
    ids = [
        n if n < len(corpus.vocabulary) else 0
        for n in corpus.ids[start : start + len(places)].tolist()
    ]
    tokens = corpus.vocabulary.decode(ids)
    ends = [token in ("\n", "<eos>") or n in row_ends for n, token in enumerate(tokens)]
    panes = [
        (raw, places),
        _spaced([visible(token[:60]) for token in tokens], ends),
        _spaced(list(map(str, ids)), ends),
    ]
    return _Passage(start, ids, panes)


def _spaced(words: list[str], ends_line: list[bool]) -> tuple[str, list[tuple[int, int]]]:
    stops = np.cumsum([len(word) + 1 for word in words]) - 1
    text = "".join(
        word + ("\n" if end else " ") for word, end in zip(words, ends_line, strict=True)
    )
    return text, [
        (stop - len(word), stop) for word, stop in zip(words, stops.tolist(), strict=True)
    ]


class Pipeline(Lazy):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._corpus: Corpus | None = None
        self.panes = [
            TokenText(name, 1.05, read_only=True) for name in ("Text as written", "Tokens", "Ids")
        ]
        self.position = slider("Place in the text", "Move through the text.")
        self.position.setSingleStep(100)
        self.position.setPageStep(_TOKENS)
        self._where = label(role="quiet")
        self._where.setFixedWidth(330)
        cards = beside(*((Card(pane.accessibleName(), pane), 1) for pane in self.panes))
        self.setLayout(column(cards, row(self.position, self._where, gap=12), gap=6))
        self.position.valueChanged.connect(self.invalidate)
        for pane in self.panes:
            pane.token_clicked.connect(self._point_at)

    def set_corpus(self, corpus: Corpus) -> None:
        same_text = self._corpus and self._corpus.library is corpus.library
        share = self.position.value() / max(self.position.maximum(), 1) if same_text else 0
        self._corpus = corpus
        self.position.setMaximum(len(corpus.ids) - 1)
        self.position.setValue(round(share * self.position.maximum()))
        self.invalidate()

    def refresh(self) -> None:
        if corpus := self._corpus:
            start = self.position.value()
            self._jobs.call(
                self, lambda: _passage(corpus, start), lambda found: self._show(corpus, found)
            )

    def _show(self, corpus: Corpus, passage: _Passage) -> None:
        def describe(n: int) -> str:
            own = int(corpus.ids[passage.start + n])
            fate = f"id {own}" if passage.ids[n] == own else "pruned to <unk>, id 0"
            return (
                f"{visible(corpus.types.tokens[own][:200])}\n{fate}; seen "
                f"{counted(int(corpus.counts[own]), 'time')}"
            )

        def wash(n: int) -> tuple[int | str, float]:
            return (_WASHES[n % len(_WASHES)], 0.2) if passage.ids[n] else ("error", 0.4)

        for number, (pane, (text, places)) in enumerate(
            zip(self.panes, passage.panes, strict=True)
        ):
            pane.setPlainText(text)
            pane.outline(None)
            pane.set_marks(
                Marks(*editor_places(text, places), wash if number else lambda _: (0, 0), describe)
            )
        name = corpus.library.documents.name(corpus.document_at(passage.start))
        words = f"From token {passage.start + 1:,}, in {name}"
        self._where.setText(
            self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, self._where.width())
        )

    def _point_at(self, token: int) -> None:
        for pane in self.panes:
            pane.outline(token)
            pane.scroll_to_token(token)
