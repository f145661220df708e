"""The menu bar and its shortcuts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QLocale, QUrl, qVersion
from PySide6.QtGui import QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

import lmstudio
from lmstudio.base.language import languages, tr
from lmstudio.base.places import home
from lmstudio.base.system import system_details
from lmstudio.gui import actions, dialogs, exporting, keys
from lmstudio.gui.shell.classroom import Classroom
from lmstudio.gui.shell.frame import Frame
from lmstudio.gui.shell.locales import language_name
from lmstudio.gui.shell.projects import ProjectFiles
from lmstudio.gui.shell.switching import LanguageSwitch
from lmstudio.gui.shell.zoom import Presenter
from lmstudio.gui.state.keeper import Keeper
from lmstudio.gui.theme import MODES, theme
from lmstudio.gui.widgets.layout import Action, add_action, allow
from lmstudio.project.file import EXPERIMENT, PROJECT, STUDY
from lmstudio.runs.store import model_file
from lmstudio.text.reading.formats import ENDINGS

_KEY = QKeySequence.StandardKey


@dataclass(frozen=True)
class Commands:
    """What the menus act on, besides the tabs."""

    keeper: Keeper
    files: ProjectFiles
    classroom: Classroom
    presenter: Presenter
    language: LanguageSwitch
    toggle_lessons: Action
    edit_worksheet: Action
    show_manual: Action


def build_menus(window: Frame, commands: Commands) -> None:
    fills = {tr("&File"): _file, tr("&Edit"): _edit, tr("&View"): _view, tr("&Help"): _help}
    for title, fill in fills.items():
        window.menuBar().addMenu(menu := QMenu(title, window.menuBar()))
        fill(menu, window, commands)
        window.addActions(menu.actions())  # so that shortcuts work while the bar is hidden


def _submenu(menu: QMenu, title: str) -> QMenu:
    made = QMenu(title, menu)
    menu.addMenu(made)
    return made


def _file(menu: QMenu, window: Frame, commands: Commands) -> None:
    workspace, files, add = window.workspace, commands.files, partial(add_action, menu)
    kinds = (*ENDINGS, PROJECT, STUDY, EXPERIMENT, model_file.ENDING, "run.json")

    def choose(dialog: Callable[..., list[str]], *arguments: object) -> Action:
        return lambda: window.open_wanted.emit(dialog(window, *arguments))

    add(tr("&New project"), files.new, _KEY.New)
    add(tr("&Open…"), choose(dialogs.choose_files, tr("Open files"), kinds), _KEY.Open)
    add(tr("Open &folder…"), choose(dialogs.choose_folder, tr("Open a folder")), "Ctrl+Shift+O")
    add(tr("&Paste text…"), partial(actions.paste_text, window, workspace), "Ctrl+Shift+V")
    actions.fill_samples(_submenu(menu, tr("Samples and &downloads")), workspace)
    recent = _submenu(menu, tr("&Recent"))
    recent.aboutToShow.connect(partial(files.fill_recent, recent))
    add(tr("Re&load the corpus"), workspace.reload, "F5")
    menu.addSeparator()
    add(tr("&Save"), files.save, _KEY.Save)
    add(tr("Sa&ve as…"), files.save_as, "Ctrl+Shift+S")
    exports = _submenu(menu, tr("&Export"))
    exports.aboutToShow.connect(partial(_fill_exports, exports, window))
    teaching = _submenu(menu, tr("Cl&ass"))
    add_action(teaching, tr("&Write a worksheet"), commands.edit_worksheet)
    commands.classroom.fill_menu(teaching)
    menu.addSeparator()
    add(tr("&Train"), window.start_training, "Ctrl+T")
    add(tr("&Quit"), window.close, "Ctrl+Q")


def _edit(menu: QMenu, window: Frame, commands: Commands) -> None:
    help = tr("For settings, lists and queries. A text that you are typing has its own.")
    add_action(menu, tr("&Undo"), commands.keeper.undo, _KEY.Undo, help)
    add_action(menu, tr("&Redo"), partial(commands.keeper.undo, 1), _KEY.Redo, help)


def _fill_exports(menu: QMenu, window: Frame) -> None:
    menu.clear()
    registry = window.workspace.registry
    entry, saved = registry.entries[registry.chosen], registry.model
    export = partial(exporting.ask_and_export, window, entry.path, entry.name, registry.checkpoint)
    allow(
        add_action(menu, tr("The &model…"), export),
        saved.model.architecture.unexportable if saved else tr("Choose a model first."),
    )
    menu.addSeparator()
    add_action(menu, tr("The corpus and its queries (.lmcorpus)…"), window.vocabulary.save)
    add_action(menu, tr("The experiment (.lmexp)…"), window.train.save_experiment)
    add_action(menu, tr("HTML report of the corpus…"), window.vocabulary.report)
    runs = window.train.runs.shown()
    action = add_action(
        menu, tr("HTML report of the ticked runs…"), partial(actions.export_report, window, runs)
    )
    allow(action, "" if runs else tr("Train a model, or tick a run in the Train tab."))


def _view(menu: QMenu, window: Frame, commands: Commands) -> None:
    add_action(menu, tr("Start page"), window.show_welcome, "Ctrl+Shift+H")
    for n, key in enumerate(window.pages):
        add_action(menu, window.tabs.tabText(n), partial(window.show_tab, key), f"Ctrl+{n + 1}")
    menu.addSeparator()
    add_action(menu, tr("&Look up a word"), window.search_words, "Ctrl+F")
    add_action(menu, tr("&Presentation mode"), commands.presenter.toggle, keys.shortcut("F11"))
    larger = add_action(menu, tr("Zoom &in"), partial(commands.presenter.step, 1))
    larger.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
    add_action(menu, tr("Zoom &out"), partial(commands.presenter.step, -1), "Ctrl+-")
    add_action(menu, tr("&Usual size"), partial(commands.presenter.step, 0), "Ctrl+0")
    menu.addSeparator()
    group = QActionGroup(menu)
    for mode, title in MODES.items():
        action = group.addAction(add_action(menu, tr(title), partial(theme().choose, mode)))
        action.setCheckable(True)
        action.setChecked(mode == theme().mode)
    spoken = _submenu(menu, tr("La&nguage"))
    spoken.aboutToShow.connect(partial(_fill_languages, spoken, commands.language))


def _fill_languages(menu: QMenu, switch: LanguageSwitch) -> None:
    menu.clear()
    for code in languages():
        action = add_action(menu, language_name(code), partial(switch.choose, code))
        action.setCheckable(True)
        action.setChecked(code == switch.wanted)
    menu.addSeparator()
    menu.addAction(tr("Translations are model-written")).setEnabled(False)


def _help(menu: QMenu, window: Frame, commands: Commands) -> None:
    about = tr(
        "Language Model Studio {version}, under the MIT licence. Your runs are kept in {home}.",
        version=lmstudio.__version__,
        home=home(),
    )
    add_action(menu, tr("&Lessons"), commands.toggle_lessons, "F2")
    add_action(menu, tr("&Manual"), commands.show_manual, "F1")
    add_action(
        menu,
        tr("Show the &data folder"),
        lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(home())),
    )
    add_action(menu, tr("&Copy system details"), partial(_copy_details, window))
    add_action(menu, tr("&About"), partial(window.notice.show_hint, about))


def _copy_details(window: Frame) -> None:
    screen, devices = window.screen(), window.workspace.queue.devices
    size, scale = screen.size(), screen.devicePixelRatio()
    more = {
        "Qt": f"{qVersion()} on {QApplication.platformName()}",
        "Screen": f"{size.width()} x {size.height()} at {scale:.0%}",
        "Locale": QLocale.system().name(),
        **{f"Device {device.device}": device.missing or device.name for device in devices},
    }
    QApplication.clipboard().setText(system_details(lmstudio.__version__, more))
    window.notice.show_hint(tr("The system details are copied. Paste them into your bug report."))
