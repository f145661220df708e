"""Things that both the menus and the tabs offer."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from lmstudio.base.display import byte_size
from lmstudio.base.language import tr
from lmstudio.export.formats import FORMATS, export
from lmstudio.gui import dialogs
from lmstudio.gui.widgets.layout import add_action
from lmstudio.gui.workspace import Workspace
from lmstudio.runs.saved import Run
from lmstudio.text.downloads import catalogue
from lmstudio.text.samples import PREFIX, SAMPLES
from lmstudio.text.sources import Source


def paste_text(parent: QWidget, workspace: Workspace) -> None:
    before = workspace.source.pasted
    if text := dialogs.ask_text(
        parent, tr("Paste text"), tr("Paste or type the text to explore and train on."), before
    ):
        workspace.open(Source(pasted=text.encode(errors="replace").decode()))


def fill_samples(menu: QMenu, workspace: Workspace) -> None:
    for name, sample in SAMPLES.items():
        add_action(menu, tr(sample.title), partial(workspace.open, Source((PREFIX + name,))))
    menu.addSeparator()
    for entry in catalogue():
        title = tr("Download {title} ({size})", title=tr(entry.title), size=byte_size(entry.size))
        add_action(menu, title, partial(workspace.download, entry), help=tr(entry.credit))


def export_model(
    parent: QWidget, name: str, path: Path, ending: str, checkpoint: str | None = None
) -> None:
    dialogs.save_as(
        parent, name, {ending: tr(FORMATS[ending])}, lambda out: export(out, [path], checkpoint)
    )


def export_report(parent: QWidget, runs: Sequence[Run]) -> None:
    prompt = tr("Your own words, to stand at the top of the report. You can leave this empty.")
    if (notes := dialogs.ask_text(parent, tr("Notes for the report"), prompt)) is not None:
        paths, name = (
            [run.folder.path for run in runs],
            runs[0].name if len(runs) == 1 else "comparison",
        )
        dialogs.save_as(
            parent,
            name,
            {".html": tr(FORMATS[".html"])},
            lambda out: export(out, paths, notes=notes),
        )
