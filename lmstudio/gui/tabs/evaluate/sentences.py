"""Typed text coloured by surprise, its lines ranked, and the chain rule behind each."""

import math
from bisect import bisect_left
from functools import partial
from itertools import accumulate

import numpy as np

from lmstudio.base import language
from lmstudio.base.display import counted, figure, percent, visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.evaluate.working import WorkingView
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import above, beside, label, panel, tick
from lmstudio.gui.widgets.panels import Switch, View, debounced, view_of
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.gui.widgets.token_text import Marks, TokenText, editor_places, surprise_wash
from lmstudio.inference.chain_rule import Factor, Sentence, explain_sentences, factor_names
from lmstudio.inference.model import TextModel

_TIE = 1e-9  # the same factors in another order differ by rounding


def probability_text(log_prob: float) -> str:
    """Also where the number is too small for a float."""
    if log_prob > -700 or math.isinf(log_prob):
        return figure(math.exp(log_prob))
    exponent, rest = divmod(log_prob / math.log(10), 1)
    return f"{10**rest:.2f}e{exponent:.0f}"


def _describe(factor: Factor) -> str:
    expected = ",  ".join(f"{visible(token)} {percent(p)}" for token, p in factor.expected)
    unknown = tr(" (unknown, so read as <unk>)") * factor.unknown
    found = tr("Probability {p}, rank {rank:,}", p=figure(factor.probability), rank=factor.rank)
    instead = tr("Expected:  {tokens}", tokens=expected)
    return f"{visible(factor.span.token)}{unknown}\n{found}\n{instead}"


class Sentences(View):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._model: TextModel | None = None
        self._scored_by: TextModel  # the model behind `sentences`
        self.sentences: list[Sentence] = []
        self._owners: list[tuple[int, int]] = []  # for each marked token, its sentence and place
        self._chosen = (0, 0)
        self.editor = TokenText(tr("Text to score"), 1.35)
        self.editor.setPlaceholderText(tr("Type or paste some text, with one sentence to a line."))
        self.by_line = tick(
            tr("Line by line"),
            tr("Score each line afresh and rank the lines, or score the text as a whole."),
            checked=True,
        )
        self.summary = label(wrap=True)
        per_token = tr("Its place by perplexity, which is fair to long sentences.")
        in_total = tr("Its place by probability, which favours short sentences.")
        self.ranking = Table(
            tr("Sentences"),
            Column(tr("Sentence"), lambda text: text[:300].replace("\n", "↵")),
            number(tr("Per token"), "#{}".format, 4, per_token),
            number(tr("Perplexity"), figure, 7),
            number(tr("In total"), "#{}".format, 4, in_total),
            number(tr("Probability"), probability_text, 8),
        )
        self.chain = Table(
            tr("Chain rule"),
            Column(tr("Factor")),
            number(tr("Probability"), probability_text, 8),
            number(tr("Product"), probability_text, 8, tr("Of all the factors so far.")),
            number(tr("Rank"), width=5),
        )
        self.ranking.spare, self.chain.spare = (1, 3), (3,)
        self.working = WorkingView()
        self.details = Switch(
            {
                "chain_rule": (tr("Chain rule"), view_of(self.chain, self.chain.export_button())),
                "working": (tr("Count model's working"), self.working),
            }
        )
        self.details.setObjectName("clear")
        top = panel(self.editor, self.summary)
        body = beside((above((top, 3), (self.ranking, 2)), 11), (self.details, 9))
        self.arrange(body, self.by_line, self.ranking.export_button())
        self.editor.textChanged.connect(debounced(self, 120, self.invalidate).start)
        self.by_line.toggled.connect(self.invalidate)
        self.editor.token_clicked.connect(lambda token: self._choose(*self._owners[token]))
        self.ranking.chosen.connect(lambda row: self._choose(row, 0))
        self.chain.chosen.connect(lambda row: self._choose(self._chosen[0], row))

    def set_model(self, model: TextModel) -> None:
        self._model = model
        self.invalidate()

    @property
    def line(self) -> int:
        return self._chosen[0]

    def look_at(self, line: int) -> None:
        """Its chain rule is shown once the text is scored."""
        self._chosen = (max(int(line), 0), 0)
        self.invalidate()

    def refresh(self) -> None:
        if model := self._model:
            text = self.editor.text
            task = explain_sentences(model, text, self.by_line.isChecked())
            self._jobs.start(self, task, partial(self._show, model, text), failed=self._refuse)

    def _refuse(self, error: StudioError) -> None:
        assert self._model
        self._show(self._model, "", [])
        self.summary.setText(worded(error))

    def _show(self, model: TextModel, text: str, sentences: list[Sentence]) -> None:
        self.sentences, self._scored_by = sentences, model
        self._owners = [
            (s, n) for s, sentence in enumerate(sentences) for n in range(len(sentence.factors))
        ]
        factors = [factor for sentence in sentences for factor in sentence.factors]
        places = [
            (s.start + f.span.start, s.start + f.span.stop) for s in sentences for f in s.factors
        ]
        self.editor.set_marks(
            Marks(
                *editor_places(text, places),
                lambda n: surprise_wash(factors[n].log_prob),
                lambda n: _describe(factors[n]),
                lambda n: None if factors[n].id else "error",
            )
        )
        readable = [s.score for s in sentences if not self._unreadable(s)]
        by_token, in_total = (sorted(getattr(s, key) for s in readable) for key in ("loss", "nats"))

        def figures(sentence: Sentence) -> tuple[float | None, ...]:
            if self._unreadable(sentence):
                return (None,) * 4
            score = sentence.score
            per_token = bisect_left(by_token, score.loss - _TIE) + 1
            overall = bisect_left(in_total, score.nats - _TIE) + 1
            return per_token, score.perplexity, overall, -score.nats

        self.ranking.show_rows([(sentence.text, *figures(sentence)) for sentence in sentences])
        if not self.ranking.sorting:
            self.ranking.sort_by(1)
        if sentences:
            sentence = min(self._chosen[0], len(sentences) - 1)
            self._choose(sentence, min(self._chosen[1], len(sentences[sentence].factors) - 1))
        else:
            self.chain.show_rows([])
            self.summary.setText(
                tr("There is nothing here that this model can read.") * bool(text.strip())
            )
            self.working.show_message(tr("Type some text, then click one of its tokens."))

    def _unreadable(self, sentence: Sentence) -> StudioError | None:
        score, name = sentence.score, f"“{sentence.text[:20]}”"
        return self._scored_by.vocabulary.why_unreadable(score.unknown, score.tokens, name)

    def _choose(self, line: int, place: int) -> None:
        self._chosen, sentence, model = (line, place), self.sentences[line], self._scored_by
        score, factors = sentence.score, sentence.factors
        log_probs, ranks = [f.log_prob for f in factors], [f.rank for f in factors]
        products = accumulate(log_probs)  # a sum of logarithms
        rows = zip(factor_names(model, factors), log_probs, products, ranks, strict=True)
        self.chain.show_rows(list(rows), place)
        self.ranking.select(line)
        self.editor.outline(self._owners.index(self._chosen))
        words = tr(
            "Probability {probability} over {tokens}, so perplexity {perplexity}; {unknown:,} "
            "unknown. Deeper orange is more surprising.",
            probability=probability_text(-score.nats),
            tokens=counted(score.tokens, "token"),
            perplexity=figure(score.perplexity),
            unknown=score.unknown,
        )
        if error := self._unreadable(sentence):
            words = worded(error)
        elif score.impossible:
            words = tr(
                "Perplexity ∞: the model gives “{token}” no chance at all here, and "
                "one zero makes the whole product zero.",
                token=visible(score.impossible),
            )
        self.summary.setText(language.sentences(words, model.architecture.caveat))
        self.working.show_token(model, np.array([factor.id for factor in factors]), place)
