"""What to suggest about a text that has just been opened."""

from dataclasses import replace
from functools import partial

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, sentences, tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.catalogue import Catalogue
from lmstudio.gui.widgets.layout import Offer
from lmstudio.gui.widgets.panels import Notice
from lmstudio.models.families import FINE_TUNED
from lmstudio.models.pretrained.catalogue import FIRST_TO_TALK_TO
from lmstudio.project.project import Project
from lmstudio.text.fitting import Erased, idle_options
from lmstudio.text.options import CLEANINGS
from lmstudio.text.reading.formats.extracted import ColumnTaken, Remark
from lmstudio.text.reading.formats.pairs.names import pair_columns
from lmstudio.training.settings import TrainSettings

_MOST_REMARKS = 3  # the list of files has them all
_FIXES = {"encoding": mark("Read as UTF-8"), "plain": mark("Read as plain text")}


def suggest_options(notice: Notice, workspace: Workspace, teaching: bool = False) -> str:
    """Gives the words that it showed, if any. With `teaching`, that is set up already."""
    corpus = workspace.corpus
    assert corpus
    notes = [note for note in corpus.library.notes() if not isinstance(note, ColumnTaken)]
    if notes and notes[0].settings:  # the text may be misread, which matters more than the rest
        _show_remarks(notice, workspace, notes)
    elif corpus.is_taught and not teaching:
        words = sentences(tr("This holds questions and answers."), *(n.cause for n in notes[:1]))
        notice.show_hint(words, (tr("Teach a model"), partial(_teach, notice, workspace)))
    elif not corpus.tokenizer.keeps_spaces and (
        idle := idle_options(corpus.options, corpus.tokenizer)
    ):
        notice.show_hint(idle[0])
    elif notes:
        _show_remarks(notice, workspace, notes)
    else:
        return ""
    return notice.words.text()


def _teach(parent: Notice, workspace: Workspace) -> None:
    """From the pretrained model in use, or else the one to begin with, if that is here."""
    registry, corpus, first = workspace.registry, workspace.corpus, FIRST_TO_TALK_TO.base
    start = None
    if registry.entries[registry.chosen].published:
        start = str(registry.chosen)
    elif first.snapshot() and corpus and corpus.language in (None, "en"):
        start = first.address
    elif not registry.pretrained:
        Catalogue.show_for(parent, registry)
    else:
        start = str(registry.pretrained[-1])
    shown = corpus.library.files[0].preview if corpus else None
    is_clear = shown and all(len(found) < 2 for found in pair_columns(shown.names))

    def change(project: Project) -> Project:
        text = replace(project.text, pairs=True) if is_clear else project.text
        return replace(project, text=text, start=start, training=TrainSettings(model=FINE_TUNED))

    workspace.change_wanted.emit(change)
    workspace.tab_wanted.emit("train")


def keep_the_text(error: StudioError, workspace: Workspace) -> Offer | None:
    """For a cleaning that erases the text, the change to one that keeps it."""
    if not isinstance(error, Erased):
        return None
    cleaning = str(error.settings["clean"])
    change = partial(workspace.change_options, clean=cleaning)
    return tr("Use “{name}”", name=tr(CLEANINGS[cleaning])), change


def _show_remarks(notice: Notice, workspace: Workspace, notes: list[Remark]) -> None:
    fixes = {name: value for name, value in notes[0].settings.items() if value is not None}
    titles = [tr(title) for name, title in _FIXES.items() if name in fixes]
    offer = (titles[0], partial(workspace.change_options, **fixes)) if titles else None
    lines = [f"{note.cause} {note.remedy}".strip() for note in notes[:_MOST_REMARKS]]
    notice.show_hint("\n".join(lines), offer)
