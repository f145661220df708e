"""Being told to end, as a system that shuts down or a job scheduler tells a program."""

import signal
import subprocess
import sys

import pytest

from lmstudio.runs.saved import list_runs
from tests.runs.test_faults import TRAIN, in_background, posix
from tests.runs.test_kills import wait_for

WINDOW = """
import sys
from lmstudio.gui.shell.window import MainWindow
from lmstudio.cli.main import main
from lmstudio.training.settings import TrainSettings
show, long = MainWindow.show, TrainSettings(steps=10_000, hidden=16)
MainWindow.show = lambda w: (show(w), w.train.setup.set_settings(long), w.start_training())
sys.exit(main([]))
"""


def end_once_training(process, home):
    wait_for(lambda: len(list(home.glob("runs/[!.]*/step-*"))) > 1)
    process.send_signal(signal.SIGTERM)
    process.send_signal(signal.SIGTERM)  # as `timeout` does
    message = process.communicate()[1]
    (run,), _ = list_runs()
    assert run.manifest.status == "stopped"
    assert run.manifest.latest.step > 0
    return message


@posix
@pytest.mark.slow
def test_sigterm_saves_the_run_in_the_terminal(home):
    with in_background(*TRAIN, "--seconds", 600) as process:
        assert "--resume" in end_once_training(process, home)


@posix
@pytest.mark.slow
def test_sigterm_saves_the_run_in_the_window(home):
    with subprocess.Popen([sys.executable, "-c", WINDOW]) as process:
        try:
            end_once_training(process, home)
        finally:
            process.kill()  # or a failure would wait for the window for ever
    assert process.returncode == 0
