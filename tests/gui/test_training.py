import shutil
import time
from contextlib import closing
from dataclasses import replace

import pytest
import send2trash
from PySide6.QtCore import QLocale, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lmstudio.base.tasks import Progress
from lmstudio.gui import dialogs
from lmstudio.runs.saved import open_run
from tests.gui.driving import (
    click,
    drop,
    go_to,
    run_action,
    settle,
    start_training,
    train,
    wait_for_steps,
    wait_until,
)

SMALL = {"hidden": 16, "batch": 8, "bptt": 8}


@pytest.mark.parametrize("typed", ["0,002", "0.002", "2e-3"])
def test_a_rate_typed_under_a_german_locale_is_understood(window, typed):
    window.setLocale(QLocale(QLocale.Language.German))
    setup = go_to(window, "Train").setup
    click(setup.fold.toggle)
    setup.advanced.fields["lr"].setFocus()
    QTest.keyClicks(setup.advanced.fields["lr"], typed)
    QTest.keyClick(setup.advanced.fields["lr"], Qt.Key.Key_Tab)
    assert setup.settings().lr == 0.002


def test_what_cannot_fit_is_refused_before_and_after_the_click(window):
    drop(window, text="hello world")
    for settings, cause in (
        ({"batch": 32, "bptt": 35}, "needs 1,121 training tokens"),
        ({"hidden": 900_000}, "GB of memory"),
    ):
        assert train(window, **settings) is None
        assert cause in window.train.notice.words.text()
        wait_until(lambda cause=cause: cause in window.train.estimate.text())
    assert train(window, steps=3).manifest.status == "finished"
    assert "parameters" in window.train.estimate.text()


def test_a_long_default_is_said_first_and_a_smaller_run_is_offered(window, monkeypatch):
    monkeypatch.setattr("lmstudio.training.planning.costs.layer_seconds", lambda *_: 1000)
    monkeypatch.setattr("lmstudio.gui.tabs.train.long_run.SHORTER_RUN", 0.2)
    drop(window, text="the cat sat on the mat while rain fell. " * 5)
    notice, before = window.train.notice, len(window.workspace.registry.runs)
    for button, unit in ((notice.other_button, "seconds"), (notice.button, "steps")):
        train(window, **SMALL)
        assert "will take about" in notice.words.text()
        assert len(window.workspace.registry.runs) == before
        click(button)
        settle(window)
        assert window.train.runs.focus.manifest.plan.budget.unit == unit
        before += 1


def test_divergence_is_explained_and_the_plot_stays_readable(window):
    run = train(window, model="rnn-relu", optimizer="sgd", lr=1e4, clip=0.0, steps=300, **SMALL)
    assert window.train.progress.diagnosis.text().startswith("Diverged")
    assert (
        10 ** window.train.curves.plot.box.viewRange()[1][1]
        < 10 * run.manifest.plan.architecture.vocabulary
    )


def never_finishing(training):
    """Waits near its end to be stopped, however fast the machine is."""
    with closing(training):
        begun = False
        for event in training:
            yield event
            begun = begun or not isinstance(event, Progress)
            while begun and isinstance(event, Progress) and (event.fraction or 0) > 0.9:
                yield time.sleep(0.01)


def test_pausing_generating_inspecting_and_resuming_do_not_change_the_result(
    window, cli, monkeypatch
):
    flags = [word for name, value in SMALL.items() for word in (f"--{name}", value)]
    expected = cli.json(
        "train", "sample:stories", *flags, "--steps", 400, "--dropout", 0.1, "--device", "cpu"
    )
    add = window.workspace.queue.add
    with monkeypatch.context() as patch:
        patch.setattr(
            window.workspace.queue, "add", lambda run: add(lambda: never_finishing(run()))
        )
        start_training(window, steps=400, dropout=0.1, **SMALL)
    path = wait_for_steps(window, 20)
    click(window.train.pause_button)
    assert window.train.pause_button.text() == "Continue"
    window.workspace.open(type(window.workspace.source)(pasted="another corpus"))
    window.show_tab("generate")
    window.workspace.queue.toggle_pause()
    click(window.generate.write_button)
    wait_until(lambda: len(window.generate.writer.editor.text) > 16)
    window.show_tab("inspect")
    window.inspect.views.restore("gradients")
    wait_until(lambda: window.inspect.view["gradients"].plot.series)
    window.workspace.queue.stop()
    window.generate.writer.stop()
    go_to(window, "Train")
    assert open_run(path).manifest.status == "stopped"
    run_action(window, "Resume")
    settle(window)
    assert open_run(path).valid_loss == expected["valid_loss"]
    assert [name.split()[0] for name, _ in window.train.curves.plot.levels][:4] == [
        "uniform",
        "unigram",
        "bigram",
        "trigram",
    ]


def test_resume_asks_for_a_corpus_that_has_moved(window, tmp_path, monkeypatch):
    (tmp_path / "t.txt").write_text("one two three " * 99)
    drop(window, tmp_path / "t.txt")
    path = train(window, steps=4, **SMALL).folder.path
    monkeypatch.setattr(dialogs, "ask", lambda *_: True)
    moved = (tmp_path / "t.txt").rename(tmp_path / "u.txt")
    monkeypatch.setattr(dialogs, "choose_files", lambda *_: [str(moved)])
    run_action(window, "Train for longer")
    settle(window)
    click(window.train.notice.button)
    settle(window)
    assert open_run(path).manifest.result.steps == 8


def test_queued_runs_overlay_with_what_differs(window):
    for hidden in (8, 12):
        start_training(window, **SMALL | {"hidden": hidden, "embedding": 8, "steps": 5})
    settle(window)
    assert [(row[0], row[4]) for row in window.train.runs.table.rows] == [
        ("LSTM 12 on stories  ·  hidden units 12", "finished"),
        ("LSTM 8 on stories  ·  hidden units 8", "finished"),
    ]
    assert [s.name for s in window.train.curves.plot.series if s.style == "line"] == [
        "LSTM 8 on stories",
        "LSTM 12 on stories",
    ]


def test_rename_copy_the_command_and_delete_the_run_in_use(window, monkeypatch):
    path = train(window, model="ngram", order=2).folder.path
    monkeypatch.setattr(dialogs, "ask_line", lambda *_: "../mine")
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    monkeypatch.setattr(send2trash, "send2trash", shutil.rmtree)
    run_action(window, "Rename")
    assert open_run(path).name == "../mine"
    run_action(window, "Copy the command")
    assert (
        QApplication.clipboard().text() == "lmstudio train sample:stories --model ngram --order 2"
    )
    run_action(window, "Move to the trash")
    settle(window)
    assert (path.exists(), window.workspace.registry.model.origin.name) == (
        False,
        "Bundled stories model",
    )


def test_an_experiment_file_opens_by_dropping_it(open_window, tmp_path, monkeypatch):
    teacher, pupil = open_window(), open_window()
    drop(teacher, text="a text of the teacher's own")
    teacher.train.setup.advanced.fields["hidden"].choose(23)
    monkeypatch.setattr(dialogs, "choose_target", lambda *_: tmp_path / "lab.lmexp")
    teacher.train.save_experiment()
    drop(pupil, tmp_path / "lab.lmexp")
    assert pupil.train.setup.experiment() == teacher.train.setup.experiment()
    assert pupil.train.setup.experiment().settings.hidden == 23


def test_a_run_that_another_process_trains_is_not_listed_as_interrupted(window):
    run = train(window, steps=1, hidden=4)
    window.workspace.registry.put(replace(run, manifest=replace(run.manifest, status="training")))
    assert window.train.runs.table.rows[0][-1] == "interrupted"
    with run.folder.locked():
        window.train.runs.refresh()
    assert window.train.runs.table.rows[0][-1] == "training"
