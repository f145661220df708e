"""One passage three times: as written, as tokens, and as ids."""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from lmstudio.base.display import visible
from lmstudio.base.hub import Published
from lmstudio.base.language import tr, tr_count
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.state.registry import ModelRegistry
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.kept import Kept, keep
from lmstudio.gui.widgets.layout import Choice, beside, column, elided, label, row, slider
from lmstudio.gui.widgets.panels import Card, Lazy
from lmstudio.gui.widgets.token_text import Marks, TokenText, editor_places
from lmstudio.text.corpus import Corpus
from lmstudio.text.tokenizers.pretrained import PretrainedTokenizer

_TOKENS = 900
_LONGEST = 20_000  # characters, should a token be enormous
_COLOURS = (0, 2, 4, 3)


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


def _alternating(token: int) -> tuple[int, float]:
    """Neighbouring tokens get different colours, so that their boundaries show."""
    return _COLOURS[token % len(_COLOURS)], 0.2


def _spaced(words: list[str], ends_line: list[bool]) -> tuple[str, list[tuple[int, int]]]:
    stops = [end - 1 for end in accumulate(len(word) + 1 for word in words)]
    text = "".join(
        word + ("\n" if end else " ") for word, end in zip(words, ends_line, strict=True)
    )
    return text, [(stop - len(word), stop) for word, stop in zip(words, stops, strict=True)]


class Pipeline(Lazy):
    def __init__(self, jobs: Jobs, registry: ModelRegistry) -> None:
        super().__init__()
        self._jobs, self._registry = jobs, registry
        self._corpus: Corpus | None = None
        self.panes = [
            TokenText(name, 1.05, read_only=True)
            for name in (tr("Text as written"), tr("Tokens"), tr("Ids"))
        ]
        self.position = slider(tr("Place in the text"), tr("Move through the text."))
        self.position.setSingleStep(100)
        self.position.setPageStep(_TOKENS)
        self._where = label(role="quiet")
        self._where.setFixedWidth(330)
        self.rival = Choice(
            tr("Another tokenizer"), tr("See how a pretrained model cuts the same text.")
        )
        self.rival_pane = TokenText(tr("A pretrained model's tokens"), 1.05, read_only=True)
        self._rival_card = Card("", self.rival_pane)
        cards = [Card(pane.accessibleName(), pane) for pane in self.panes]
        cards.insert(2, self._rival_card)
        foot = row(self.position, self._where, self.rival.fitted(), gap=12)
        self.setLayout(column(beside(*((card, 1) for card in cards)), foot, gap=6))
        keep("corpus", tokenizer=self.rival)
        Kept("corpus.place.view", self.position, usual=lambda _: 0)
        self.rival.activated.connect(self.invalidate)
        registry.listed.connect(self._list_rivals)
        self._list_rivals()
        self.position.valueChanged.connect(self.invalidate)
        for pane in self.panes:
            pane.token_clicked.connect(self._point_at)

    def set_corpus(self, corpus: Corpus) -> None:
        same_text = self._corpus and self._corpus.library.as_read is corpus.library.as_read
        share = self.position.value() / max(self.position.maximum(), 1) if same_text else 0
        self._corpus = corpus
        self.position.setMaximum(len(corpus.ids) - 1)
        self.position.setValue(round(share * self.position.maximum()))
        self.invalidate()

    def refresh(self) -> None:
        if corpus := self._corpus:
            start = self.position.value()
            self._jobs.call(self, partial(_passage, corpus, start), partial(self._show, corpus))

    def _list_rivals(self) -> None:
        bases = map(Published.at, self._registry.pretrained)
        self.rival.offer(
            {None: tr("Our tokens only")} | {b: tr("Beside {title}", title=b.title) for b in bases}
        )
        self.rival.setVisible(self.rival.count() > 1)
        if not self.rival.value:
            self._rival_card.hide()

    def _show_rival(self, passage: _Passage) -> None:
        base, pane, title = self.rival.value, self.rival_pane, self._rival_card.title
        self._rival_card.setVisible(bool(base))
        if not base:
            return

        def cut() -> list[str]:
            return PretrainedTokenizer(base=base.pinned()).split(passage.panes[0][0])

        def show(tokens: list[str]) -> None:
            text, places = _spaced(list(map(visible, tokens)), ["\n" in each for each in tokens])
            name, theirs, ours = base.title, len(tokens), len(passage.ids)
            title.setText(
                tr("{title}: {theirs:,} for our {ours:,}", title=name, theirs=theirs, ours=ours)
            )
            pane.setPlainText(text)
            pane.set_marks(
                Marks(*editor_places(text, places), _alternating, lambda n: visible(tokens[n]))
            )

        def say(words: object) -> None:
            title.setText(base.title)
            pane.set_marks(None)
            pane.setPlainText(worded(words))

        if not title.text().startswith(base.title):
            say(tr("Loading…"))
        self._jobs.call(pane, cut, show, say)

    def _show(self, corpus: Corpus, passage: _Passage) -> None:
        self._show_rival(passage)

        def describe(n: int) -> str:
            own = int(corpus.ids[passage.start + n])
            seen = int(corpus.counts[own])
            if passage.ids[n] == own:
                fate = tr_count(
                    "id {id}; seen {count:,} time", "id {id}; seen {count:,} times", seen, id=own
                )
            else:
                fate = tr_count(
                    "pruned to <unk>, id 0; seen {count:,} time",
                    "pruned to <unk>, id 0; seen {count:,} times",
                    seen,
                )
            return f"{visible(corpus.types.tokens[own][:200])}\n{fate}"

        def wash(n: int) -> tuple[int | str, float]:
            return _alternating(n) if passage.ids[n] else ("error", 0.4)

        washes = (lambda _: (0, 0), wash, wash)  # the text as written is not coloured
        for pane, (text, places), own in zip(self.panes, passage.panes, washes, strict=True):
            pane.setPlainText(text)
            pane.outline(None)
            pane.set_marks(Marks(*editor_places(text, places), own, describe))
        name = corpus.library.documents.name(corpus.document_at(passage.start))
        words = tr("From token {start:,}, in {name}", start=passage.start + 1, name=name)
        self._where.setText(elided(self.fontMetrics(), words, self._where.width()))

    def _point_at(self, token: int) -> None:
        for pane in self.panes:
            pane.outline(token)
            pane.scroll_to_token(token)
