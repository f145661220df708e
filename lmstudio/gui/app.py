"""Starting the application."""

import os
import signal
import sys
from typing import TYPE_CHECKING

from lmstudio.gui.system import require_qt

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def launch(paths: list[str]) -> int:
    if sys.platform == "win32":
        import torch  # noqa: F401 (reported to fail there if Qt's libraries are loaded first)
    require_qt(os.environ.get("QT_QPA_PLATFORM"))
    application = create_application()
    from lmstudio.gui.crashes import report_crashes
    from lmstudio.gui.window import MainWindow

    window = MainWindow(paths)
    report_crashes(window)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: window.close())
    window.show()
    return application.exec()


def create_application() -> "QApplication":
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    from lmstudio.gui.jobs import share_interpreter

    def explain_fatal(kind: QtMsgType, _: object, message: str) -> None:
        print(message, file=sys.stderr, flush=True)
        if kind == QtMsgType.QtFatalMsg:
            print("Qt could not reach a screen. Start the app from a desktop.", file=sys.stderr)
            os._exit(1)

    qInstallMessageHandler(explain_fatal)
    application = QApplication(["lmstudio"])
    qInstallMessageHandler(None)
    application.setApplicationName("Language Model Studio")
    share_interpreter(application)
    return application
