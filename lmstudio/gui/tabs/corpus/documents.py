"""The documents and their fields: editing those, and grouping and filtering by them."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLineEdit, QMenu

from lmstudio.base.arrays import Ints
from lmstudio.base.display import counted
from lmstudio.base.language import tr, tr_count
from lmstudio.base.settings import describe
from lmstudio.base.spreadsheet import write_csv
from lmstudio.base.tasks import as_task
from lmstudio.gui import dialogs
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.corpus.field_table import FieldTable
from lmstudio.gui.widgets.condition import ask_condition
from lmstudio.gui.widgets.form import Form
from lmstudio.gui.widgets.job_view import JobView
from lmstudio.gui.widgets.layout import (
    Choice,
    add_action,
    button,
    elided,
    holding,
    labelled,
    named,
    panel,
    quiet_text,
    row,
    tool,
)
from lmstudio.stats.divisions import has_chapters
from lmstudio.stats.sides import title_of
from lmstudio.text.corpus import Corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.fields import about
from lmstudio.text.reading.fields.edits import Edit, with_edits, without_field
from lmstudio.text.reading.fields.field import BLANK
from lmstudio.text.reading.fields.own import FILE


class _Listing(NamedTuple):
    corpus: Corpus
    fields: list[str]
    order: Ints
    has_chapters: bool
    groups: int


def _listing(corpus: Corpus, sorting: tuple[str, bool] | None) -> _Listing:
    documents, (title, descending) = corpus.library.documents, sorting or ("", False)
    keys: Ints = np.arange(len(documents))
    if title in documents.fields:
        keys = documents.field(title).ordered().of
    elif title == tr("Tokens"):
        keys = np.diff(corpus.starts)
    order = np.argsort(-keys if descending else keys, kind="stable")
    fields = [name for name in documents.telling_fields if name != FILE]
    for name in documents.given:  # gathered here, and not while the table is painted
        documents.field(name)
    return _Listing(corpus, fields, order, has_chapters(corpus), len(documents.group_names))


class DocumentsView(JobView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.jobs)
        self._workspace = workspace
        self.table = FieldTable()
        self.group = Form(TextOptions, ["group"], {"group": {None: tr("auto")}})
        self.group.fields["group"].setMinimumWidth(150)
        self.chapters = Form(TextOptions, ["chapters"])
        self.filter_button = button(
            tr("Filter…"), self.add_filter, tr("Keep only some documents, chosen by a field.")
        )
        self.add_button = button(
            tr("Add a field…"), self.add_field, tr("A new column, such as the author.")
        )
        self.set_button = button(
            tr("Set a value…"), self.set_value, tr("Give all the selected documents one value.")
        )
        self.about_button = button(
            tr("Load fields…"), self._choose_table, describe(TextOptions)["about"].help
        )
        self.train_button = button(
            tr("Train on these"),
            workspace.training_wanted.emit,
            tr("Start a run on the documents that are listed, with the Train tab's settings."),
            "train",
            primary=True,
        )
        self._chips = row(gap=6)
        self._chip_row = holding(row(self._chips, None))
        self.summary = quiet_text()
        export = tool("export", self._export, tr("Save as CSV: {name}", name=tr("Documents")))
        top = row(self.group, self.filter_button, self.chapters, None, export, gap=10)
        for form in (self.group, self.chapters):
            top.setAlignment(form, Qt.AlignmentFlag.AlignVCenter)
        editing = (self.add_button, self.set_button, self.about_button)
        foot = row(*editing, self.summary, self.train_button, stretch=self.summary)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.summary.setContentsMargins(0, 0, 6, 0)
        self.arrange(panel(top, self._chip_row, self.table, foot, stretch=self.table))
        for form in (self.group, self.chapters):
            form.keep("corpus", "text").changed.connect(partial(self._apply, form))
        self.table.edited.connect(self.edit)
        self.table.sort_wanted.connect(self.invalidate)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._offer_actions)
        workspace.corpus_changed.connect(self._follow)
        workspace.corpus_failed.connect(self._show_options)

    def _apply(self, form: Form) -> None:
        self._workspace.change_options(**form.values())

    def _follow(self) -> None:
        self._show_options()
        self.start_again()

    def _show_options(self) -> None:
        options, corpus = self._workspace.options, self._workspace.corpus
        documents = corpus.library.documents if corpus else None
        names = [*(documents.telling_fields if documents else ()), options.group]
        files = documents.own.files if documents else ()
        usual = next((f.rows.roles.group for f in files if f.rows and f.rows.roles.group), FILE)
        automatic = {None: tr("auto: {name}", name=usual)}
        self.group.fields["group"].offer(automatic | {name: name for name in names if name})
        for form in (self.group, self.chapters):
            form.set_values(vars(options))
        while item := self._chips.takeAt(0):
            item.widget().deleteLater()  # type: ignore[union-attr]
        for condition in options.conditions():
            others = "\n".join(each for each in options.conditions() if each != condition)
            self._add_chip(title_of(condition), tr("Remove this filter."), where=others)
        if options.about:
            name = tr("Fields from {name}", name=about.name_of(options.about))
            self._add_chip(name, tr("Remove the fields of this table."), about=None)
        self._chip_row.setVisible(bool(self._chips.count()))

    def _add_chip(self, text: str, help: str, **change: str | None) -> None:
        shown = elided(self.fontMetrics(), text, 220).replace("&", "&&")
        remove = partial(self._workspace.change_options, **change)
        chip = button(shown, remove, f"{text[:300]}\n{help}", "close")
        chip.setMinimumWidth(40)
        self._chips.addWidget(chip)

    def refresh(self) -> None:
        if corpus := self._workspace.corpus:
            self.work(as_task(partial(_listing, corpus, self.table.sorting)), self._show)

    def _show(self, listing: _Listing) -> None:
        corpus, library = listing.corpus, listing.corpus.library
        self.table.show_documents(corpus, listing.fields, listing.order)
        self.chapters.setVisible(listing.has_chapters or corpus.options.chapters)
        count, total = len(library.documents), len(library.whole.documents)
        documents = counted(count, "document")
        if corpus.options.where:
            documents = tr("{count:,} of {total:,} documents", count=count, total=total)
        groups = tr_count("{count:,} group", "{count:,} groups", listing.groups)
        self.summary.setText(f"{documents} · {groups}")

    def edit(self, edits: list[Edit]) -> None:
        if corpus := self.table.corpus:
            own, before = corpus.library.documents.own, self._workspace.options.edits
            self._workspace.change_options(edits=with_edits(before, own, edits))

    def add_field(self) -> None:
        name = dialogs.ask_line(self, tr("Add a field"), tr("Its name, such as author:"))
        if name := (name or "").replace("=", " ").strip():
            self.edit([(name, np.zeros(0, int), "")])

    def set_value(self) -> None:
        """For the selected rows, or for all. The field may be a new one."""
        table = self.table
        rows = table.selected_rows() if len(table.selected_rows()) else np.arange(len(table.order))
        field = Choice(tr("Field"), tr("Choose one, or type the name of a new one."))
        field.offer({name: name for name in table.titles[2:]})
        field.setEditable(True)
        field.setEditText(table.field_at(table.currentIndex().column()) or field.currentText())
        value = named(QLineEdit(), tr("Value"))
        unsent = dialogs.keep_unsent(self, "field value", value)
        prompt = tr_count("For {count:,} document:", "For {count:,} documents:", len(rows))
        both = holding(labelled(field, value))  # it owns the two, so it must outlive the dialog
        if dialogs.ask(self, tr("Set a value"), prompt, both):
            unsent.pop("field value", None)
            if name := field.currentText().replace("=", " ").strip():
                self.edit([table.edit_of(name, rows, value.text())])

    def add_filter(self) -> None:
        if corpus := self.table.corpus:
            documents = corpus.library.documents
            field = self.table.field_at(self.table.currentIndex().column()) or documents.grouped_by
            self._keep_only(
                ask_condition(
                    self,
                    tr("Keep only"),
                    documents.telling_fields,
                    lambda name: as_task(partial(documents.field, name)),
                    field,
                )
            )

    def _keep_only(self, condition: str) -> None:
        if condition:
            conditions = dict.fromkeys([*self._workspace.options.conditions(), condition])
            self._workspace.change_options(where="\n".join(conditions))

    def _offer_actions(self, point: QPoint) -> None:
        menu = self.actions_at(self.table.indexAt(point).column())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(self.table.viewport().mapToGlobal(point))

    def actions_at(self, place: int) -> QMenu:
        table, menu, change = self.table, QMenu(self), self._workspace.change_options
        add_action(menu, tr("Set a value…"), self.set_value)
        add_action(menu, tr("Copy"), table.copy)
        add_action(menu, tr("Paste"), table.paste)
        if not table.corpus or not len(rows := table.selected_rows()):
            return menu
        documents = table.corpus.library.documents
        field = table.field_at(place) or ("chapter" if "chapter" in documents.fields else FILE)
        values = dict.fromkeys(documents.value(field, n) for n in table.order[rows[:500]].tolist())
        condition = f"{field}={'|'.join(value or BLANK for value in values)}"
        shown, name = (
            elided(self.fontMetrics(), text, 240).replace("&", "&&")
            for text in (title_of(condition), field)
        )
        menu.addSeparator()
        keep_only = partial(self._keep_only, condition)
        add_action(menu, tr("Keep only {condition}", condition=shown), keep_only)
        add_action(menu, tr("Group by {name}", name=name), partial(change, group=field))
        edits = self._workspace.options.edits
        if (others := without_field(edits, field)) != edits:
            add_action(
                menu, tr("Drop my changes to {name}", name=name), partial(change, edits=others)
            )
        return menu

    def _choose_table(self) -> None:
        if paths := dialogs.choose_files(self, tr("Table of fields"), about.ENDINGS):
            self._workspace.describe_with(Path(paths[0]))

    def _export(self) -> None:
        table, kinds = self.table, {".csv": tr("CSV table")}
        dialogs.save_as(
            self, tr("Documents"), kinds, lambda p: write_csv(p, table.titles, table.rows())
        )
