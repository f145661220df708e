"""Saving a corpus with its options and queries, and writing a report of it."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from lmstudio.base.language import listed, sentences, tr
from lmstudio.base.tasks import Task, as_task
from lmstudio.export.corpus_report import write_corpus_report
from lmstudio.gui import dialogs
from lmstudio.project.file import STUDY, write_study
from lmstudio.stats.keyness import load_reference
from lmstudio.stats.study import Study
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading.portable import disclosed


def save(parent: QWidget, study: Study) -> None:
    def write(path: Path) -> Task[None]:
        return as_task(lambda: write_study(path, study))

    kinds = {STUDY: tr("Corpus with its options and queries")}
    title = disclosed(study.source, study.reference, study.unknown)
    dialogs.save_as(parent, study.source.name, kinds, write, title=title)


def report(parent: QWidget, study: Study, corpus: Corpus, loaded: Corpus | None) -> None:
    """`loaded` is the second corpus as it was last read, if it was."""

    def write(out: Path) -> Task[None]:
        second = None
        if study.reference:
            second = yield from load_reference(study.reference, corpus, loaded)
        yield from write_corpus_report(out, study, corpus, second, notes or "")

    others = [other.name for other in (study.reference, study.unknown) if other]
    names = dict.fromkeys([corpus.name, *others, *corpus.library.documents.group_names[:50]])
    holds = tr(
        "The report quotes lines of the text around your queries. It names {names}.",
        names=listed(f"“{name}”" for name in names),
    )
    more = tr("It lists the people and places in the text, and quotes any text of unknown author.")
    if (notes := dialogs.ask_report_notes(parent, sentences(holds, more))) is not None:
        dialogs.save_as(parent, corpus.name, {".html": tr("HTML report")}, write)
