"""Things that both the menus and the tabs offer."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from lmstudio.base.display import byte_size
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.export.formats import FORMATS, PAGE, disclose, export, files_of
from lmstudio.export.report import disclose_report
from lmstudio.gui import dialogs
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.widgets.layout import add_action
from lmstudio.runs.saved import Run, open_model
from lmstudio.runs.sharing import Disclosure, shown_name
from lmstudio.text.reading.downloads import catalogue
from lmstudio.text.reading.samples import PREFIX, SAMPLES
from lmstudio.text.reading.sources import Source


def paste_text(parent: QWidget, workspace: Workspace) -> None:
    prompt = tr("Paste or type the text to explore and train on.")
    if text := dialogs.ask_text(parent, tr("Paste text"), prompt, workspace.source.pasted):
        workspace.open(Source(pasted=text.encode(errors="replace").decode()))


def fill_samples(menu: QMenu, workspace: Workspace) -> None:
    for name, sample in SAMPLES.items():
        add_action(menu, tr(sample.title), partial(workspace.open, Source((PREFIX + name,))))
    menu.addSeparator()
    for entry in catalogue():
        title = tr("Download {title} ({size})", title=tr(entry.title), size=byte_size(entry.size))
        add_action(menu, title, partial(workspace.download, entry), help=tr(entry.credit))


def export_model(parent: QWidget, path: Path, ending: str, checkpoint: str | None = None) -> None:
    def look() -> Task[tuple[Disclosure, str]]:
        said = yield from disclose(ending, [path], checkpoint)
        return said, shown_name(open_model(path, checkpoint))

    def save(found: tuple[Disclosure, str]) -> None:
        said, name = found
        if dialogs.consent(parent, said):
            kinds = {".html": tr("Web page")} if ending == PAGE else {ending: tr(FORMATS[ending])}
            write = partial(export, runs=[path], checkpoint=checkpoint, page=ending == PAGE)
            dialogs.save_as(parent, name, kinds, write, files_of)

    Jobs.of(parent).start("export", look(), save)


def export_report(parent: QWidget, runs: Sequence[Run]) -> None:
    paths = [run.folder.path for run in runs]
    if (notes := dialogs.ask_report_notes(parent, str(disclose_report(runs)))) is not None:
        name = runs[0].name if len(runs) == 1 else "comparison"
        kinds = {".html": tr(FORMATS[".html"])}
        dialogs.save_as(parent, name, kinds, lambda out: export(out, paths, notes=notes))
