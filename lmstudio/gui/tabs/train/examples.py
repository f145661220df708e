"""Which parts of a table or a chat are taught, and which of their tokens count in the loss."""

from typing import Any

import numpy as np
from PySide6.QtWidgets import QSizePolicy

from lmstudio.base.errors import StudioError
from lmstudio.base.language import sentences, tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.form import Form
from lmstudio.gui.widgets.layout import holding, panel, quiet_text, row
from lmstudio.gui.widgets.panels import View, view_of
from lmstudio.gui.widgets.token_text import Marks, TokenText, editor_places
from lmstudio.runs.experiment import Prepared
from lmstudio.text.options import PAIRING, TextOptions
from lmstudio.text.pairs import Pairs
from lmstudio.text.reading.formats.pairs.names import SPEAKERS, bare
from lmstudio.text.reading.library import Library
from lmstudio.training.planning.teaching import plan_remarks

_EXAMPLES, _TOKENS = 30, 600  # that are shown, and of each


class Examples(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._senders: dict[object, dict[str, str]] = {}  # of the open text, as far as seen
        lists = {name: {None: tr("auto")} for name in ("question", "answer")}
        self.forms = {
            name: Form(TextOptions, [name], lists | {"reply_as": {None: tr("nobody")}})
            for name in PAIRING
        }
        self.text, self._caption = TokenText(tr("Examples"), 1.1, read_only=True), quiet_text()
        self.shown = view_of(panel(self._caption, self.text, stretch=self.text))
        choices = holding(row(*self.forms.values(), None, gap=18))
        # They never all show at once, so they must not widen the tab.
        choices.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.arrange(panel(choices, self.shown, stretch=self.shown))
        for form in self.forms.values():
            form.keep("train", "text").changed.connect(self._apply)
            for field in form.fields.values():
                field.fitted().setMaximumWidth(200)

    def show_library(self, library: Library) -> bool:
        """Says whether it has anything that could be taught."""
        options = self._workspace.options
        tables = [file.preview for file in library.files if file.preview]
        senders = self._senders.get(library.source, {})
        if library.is_conversation:
            senders = {name: name for name in library.documents.group_names}
        elif options.reply_as and tables:
            places = [n for n, name in enumerate(tables[0].names) if bare(name) in SPEAKERS]
            senders |= {each[n]: each[n] for n in places[:1] for each in tables[0].rows}
        self._senders = {library.source: senders}
        names = {name: name for table in tables[:1] for name in table.names}
        taken = [tables[0].names[n] for n in tables[0].pair] if tables else []
        for place, name in enumerate(("question", "answer")):
            usual = tr("auto: {name}", name=taken[place]) if taken else tr("auto")
            self._offer(name, {None: usual} | names)
        self._offer("reply_as", {None: tr("nobody")} | senders)
        has_columns = len(names) > 1 and not senders and bool(taken or not options.pairs)
        self.forms["pairs"].set_values(vars(options))
        self.forms["pairs"].setVisible(library.has_pairs and not senders)
        self.forms["question"].setVisible(has_columns and options.pairs is not False)
        self.forms["answer"].setVisible(has_columns and options.pairs is not False)
        self.forms["reply_as"].setVisible(bool(senders))
        return bool(len(names) > 1 or senders)

    def show_refusal(self, error: StudioError) -> None:
        self.shown.show_message(error)

    def show_prepared(self, prepared: Prepared) -> None:
        dataset = prepared.dataset
        if not isinstance(dataset, Pairs):
            self.shown.show_message(
                tr("Choose whose replies a model is to learn.")
                if self.forms["reply_as"].isVisibleTo(self)
                else tr("To teach a model answers, say above that the table holds them, and where.")
            )
            return
        key = tr("The coloured tokens count in the loss. The others are only read.")
        said = (dataset.summary(), key, *plan_remarks(dataset, prepared.plan))
        self._caption.setText(sentences(*said))
        text, places, counts = "", [], []
        for ids, counted in dataset.train_rows[:_EXAMPLES]:
            spell, marks = dataset.corpus.tokenizer.decoder(), dataset.corpus.tokenizer.marks
            for token in dataset.vocabulary.decode(ids[:_TOKENS]):
                piece = token if token in marks else spell(token)
                places.append((len(text), len(text := text + piece)))
            counts.append(counted[:_TOKENS])
            text += "…" * (len(ids) > _TOKENS)
            text += "\n" if text.endswith("\n") else "\n\n"
        if text != self.text.text:
            self.text.setPlainText(text)
        self.text.set_marks(_marks(text, places, np.concatenate(counts).tolist()))
        self.shown.show_content()

    def _offer(self, name: str, choices: dict[Any, str]) -> None:
        given = getattr(self._workspace.options, name)  # it may be spelt otherwise in the file
        self.forms[name].fields[name].offer(choices | ({given: given} if given else {}))
        self.forms[name].set_values({name: given})

    def _apply(self) -> None:
        values = {name: form.fields[name].value for name, form in self.forms.items()}
        corpus = self._workspace.corpus
        is_half = bool(values["question"]) != bool(values["answer"])
        if is_half and not (corpus and corpus.library.has_pairs):
            return  # until both columns are chosen
        if self._workspace.options.reply_as and not values["reply_as"]:
            values["pairs"] = None
        self._workspace.change_options(**values, column=None, plain=False)


def _marks(text: str, places: list[tuple[int, int]], counts: list[bool]) -> Marks:
    def describe(n: int) -> str:
        if counts[n]:
            return tr("The model learns to write this token.")
        return tr("The model only reads this token.")

    return Marks(*editor_places(text, places), lambda n: (2, 0.35 * counts[n]), describe)
