"""Choosing a text and how it becomes tokens."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QGridLayout, QMenu

from lmstudio.base.display import byte_size, percent
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.gui import actions, dialogs
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.suggestions import keep_the_text, suggest_options
from lmstudio.gui.tabs.corpus.documents import DocumentsView
from lmstudio.gui.tabs.corpus.encodings import EncodingChoice
from lmstudio.gui.tabs.corpus.pipeline import Pipeline
from lmstudio.gui.tabs.corpus.preview import TablePreview
from lmstudio.gui.tabs.corpus.structure import Structure
from lmstudio.gui.theme import GAP
from lmstudio.gui.widgets.form import Form
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.language import language_choices
from lmstudio.gui.widgets.layout import (
    above,
    allow,
    beside,
    button,
    holding,
    label,
    row,
    tooltip,
)
from lmstudio.gui.widgets.panels import Card, Fold, Page, Switch
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.text.corpus import Corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.documents import File
from lmstudio.text.reading.formats.plain import ENCODINGS, EncodingUnclear
from lmstudio.text.reading.sources import Source

_TOTALS = {
    mark("Tokens"): mark("The length of the text in the chosen unit."),
    mark("Distinct"): mark("How many different tokens there are."),
    mark("Vocabulary"): mark("The tokens that have an id, with <unk> and any reserved ones."),
    mark("Coverage"): mark("The share of the text that does not become <unk>."),
}


class CorpusTab(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown: Corpus | None = None
        files = button(
            tr("Files…"),
            lambda: self._open(dialogs.choose_files(self, tr("Open files"))),
            tr(
                "Open books, documents, web pages, tables, JSON, subtitles, chats or archives. "
                "You can also drop them on the window."
            ),
            "corpus",
        )
        folder = button(
            tr("Folder…"),
            lambda: self._open(dialogs.choose_folder(self, tr("Open a folder"))),
            tr("Open every readable file in a folder, at any depth."),
            "folder",
        )
        paste = button(
            tr("Paste…"),
            partial(actions.paste_text, self, workspace),
            tr("Paste or type a text."),
            "paste",
        )
        self.samples = button(
            tr("Samples"), None, tr("Texts that come with the app, and books to download."), "book"
        )
        self.samples.setMenu(QMenu(self.samples))
        actions.fill_samples(self.samples.menu(), workspace)
        languages = {"language": language_choices()}
        self.form = Form(TextOptions, ("tokens", "clean", "language"), choices=languages)
        self.advanced = Form(
            TextOptions,
            (
                *("lines", "shuffle", "strip_boilerplate"),
                *("min_freq", "max_vocab", "max_tokens", "held_out", "merges", "encoding"),
                *("fold_case", "words_only", "lemmas", "reserved"),
            ),
            choices={"encoding": {name: name for name in ENCODINGS}},
        )
        self.structure, self.preview = Structure(), TablePreview()
        self.encodings = EncodingChoice()
        self.pipeline = Pipeline(workspace.jobs, workspace.registry)
        self.files = Table(
            tr("Files"),
            Column(tr("File")),
            number(tr("Size"), byte_size, 8),
            number(
                tr("Documents"), help=tr("A table has one to a row, and a chat one to a message.")
            ),
            number(tr("Characters")),
            number(tr("Tokens")),
            Column(tr("Encoding and remarks")),
        )
        self.totals = {name: label("–", "figure") for name in _TOTALS}
        grid = QGridLayout()
        for place, (name, value) in enumerate(self.totals.items()):
            value.setToolTip(tooltip(tr(_TOTALS[name])))
            grid.addWidget(value, place // 2 * 2, place % 2)
            grid.addWidget(label(tr(name), "quiet"), place // 2 * 2 + 1, place % 2)
        grid.setRowStretch(4, 1)
        grid.setHorizontalSpacing(20)  # or two figures read as one
        grid.setContentsMargins(0, 0, 0, 0)
        self._files_card = Card(tr("Files"), self.files, self.files.export_button())
        self.documents = DocumentsView(workspace)
        figures = beside((Card(tr("Totals"), holding(grid)), 1), (self._files_card, 3))
        parts = (self.encodings, 9), (self.preview, 7), (self.pipeline, 7), (figures, 3)
        listing = Card("", self.documents)
        listing.header.hide()
        listing.layout().setContentsMargins(GAP, GAP, GAP, GAP)  # type: ignore[union-attr]
        self.views = Switch(
            {
                "tokens": (tr("Text and tokens"), above(*parts)),
                "documents": (tr("Documents and fields"), listing),
            }
        )
        self.views.setObjectName("clear")  # its views are cards themselves
        self.views.layout().setContentsMargins(0, 0, 0, 0)  # type: ignore[union-attr]
        self.arrange(
            [
                label(tr("Open a text"), "heading"),
                row(files, folder),
                row(paste, self.samples),
                self.structure,
                label(tr("Make tokens"), "heading"),
                self.form,
                Fold("corpus.advanced", tr("Advanced"), self.advanced),
            ],
            [],
            self.views,
        )
        keep("corpus", view=self.views)
        workspace.described.connect(self._show_documents)
        for form in (self.form, self.advanced, self.structure):
            form.keep("corpus", "text").changed.connect(self._apply)
        self.form.fields["clean"].activated.connect(lambda: workspace.insisted.add("clean"))
        self.preview.column_chosen.connect(lambda name: workspace.change_options(column=name))
        self.encodings.chosen.connect(lambda name: workspace.change_options(encoding=name))
        self.files.chosen.connect(self._go_to_file)
        workspace.corpus_changed.connect(self._adopt)
        workspace.corpus_failed.connect(self._explain)

    def _show_documents(self) -> None:
        self.views.restore("documents")
        self._workspace.tab_wanted.emit("corpus")

    def _open(self, paths: list[str]) -> None:
        if paths:
            self._workspace.open(Source.of(*paths))

    def _apply(self) -> None:
        try:
            values: dict[str, Any] = self.form.values() | self.advanced.values()
        except StudioError:
            return  # the form that holds the bad value is saying so
        values |= self.structure.values()
        if values["lines"] is False:
            values["shuffle"] = None
        self._workspace.change_options(**values)

    def _show_options(self) -> None:
        options, corpus = self._workspace.options, self._workspace.corpus
        self.structure.show_options(options, corpus.library if corpus else None)
        self.form.fields["language"].offer(language_choices(self._workspace.corpus))
        self.form.set_values(vars(options))
        self.advanced.set_values(vars(options))
        self.advanced.hide_only(() if options.tokens == "subword" else ("merges",))
        no_items = tr("Only items, one to a line, can be shuffled.")
        allow(self.advanced.fields["shuffle"], no_items if options.lines is False else "")
        by_words = options.tokens in ("word", "whitespace")
        allow(
            self.advanced.fields["lemmas"], "" if by_words else tr("Only whole words have lemmas.")
        )

    def _adopt(self) -> None:
        corpus = self._workspace.corpus
        assert corpus
        self._show_options()
        self.pipeline.set_corpus(corpus)
        self.encodings.offer(next((s.readings for s in corpus.library.skipped if s.readings), {}))
        self.notice.hide()
        suggest_options(self.notice, self._workspace)
        self.invalidate()

    def refresh(self) -> None:
        if not (corpus := self._workspace.corpus):
            return
        self._shown, library = corpus, corpus.library
        self.totals["Tokens"].setText(f"{len(corpus.ids):,}")
        self.totals["Distinct"].setText(f"{corpus.distinct:,}")
        self.totals["Vocabulary"].setText(f"{len(corpus.vocabulary):,}")
        self.totals["Coverage"].setText(percent(corpus.coverage))
        self.preview.show_file(next((file for file in library.files if file.preview), None))
        self.files.setColumnHidden(2, not library.has_rows)
        tokens = np.diff(corpus.file_starts).tolist()
        rows: list[tuple[Any, ...]] = [
            (s.name, s.size or None, None, None, None, tr("Skipped. {reason}", reason=s.reason))
            for s in library.skipped
        ]
        rows += [
            (d.name, d.size, d.documents, d.characters, n, _how_read(d))
            for d, n in zip(library.files, tokens, strict=True)
        ]
        self.files.show_rows(rows)
        read, skipped = len(library.files), len(library.skipped)
        self._files_card.title.setText(
            tr("Files: {read:,} read, {skipped:,} skipped", read=read, skipped=skipped)
            if skipped
            else tr("Files: {read:,} read", read=read)
        )

    def _go_to_file(self, row: int) -> None:
        if self._shown and (place := row - len(self._shown.library.skipped)) >= 0:
            self.pipeline.position.setValue(int(self._shown.file_starts[place]))
            if (file := self._shown.library.files[place]).preview:
                self.preview.show_file(file)

    def _explain(self, error: StudioError) -> None:
        self._show_options()
        cause = error.__cause__
        self.encodings.offer(cause.readings if isinstance(cause, EncodingUnclear) else {})
        if isinstance(cause, EncodingUnclear):
            self.views.restore("tokens")
        self.notice.show_error(error, keep_the_text(error, self._workspace))


def _how_read(file: File) -> str:
    return " · ".join([file.encoding, *(remark.cause for remark in file.remarks)])
