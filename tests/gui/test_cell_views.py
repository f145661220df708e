import pytest
from PySide6.QtCore import QPointF, Qt, QUrl
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QMainWindow

from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.state.registry import Entry
from lmstudio.gui.tabs.inspect.gradients import GradientsView
from lmstudio.gui.tabs.inspect.step import StepView
from lmstudio.gui.tabs.inspect.unrolled import UnrolledView
from lmstudio.gui.tabs.inspect.view import Subject
from lmstudio.inference.inspection import inspect_text
from lmstudio.models.protocol import Hold, Part
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.store.model_file import Origin
from tests.gui.driving import click, dispose, wait_until
from tests.support import count_model, random_network

TEXT = "a big cab hid a jig"


@pytest.fixture
def show(qapp):
    """Gives a view of an LSTM in a window of its own, and a list of what it asks the tab for."""
    window = QMainWindow()
    jobs, asked = Jobs(window), []

    def make(kind, position, *rivals):
        view, model = kind(jobs), random_network("lstm", layers=1)
        view.part_picked.connect(asked.append)
        view.token_picked.connect(asked.append)
        window.setCentralWidget(view)
        window.resize(940, 420)
        window.show()
        others = [Entry(None, "", live=SavedModel(each, Origin("rival"))) for each in rivals]
        saved, part = SavedModel(model, Origin("own")), Part(0, "hidden", 2)
        view.present(Subject(saved, inspect_text(model, TEXT), (), others, position, part))
        wait_until(lambda: jobs.idle)
        view.grab()
        return view, asked

    yield make
    jobs.shut_down()
    dispose(window)


def spot(view, words):
    return [each for each in view.diagram.spots if words in each.about][-1]


def test_one_step_marks_the_line_that_is_pointed_at_and_selects_the_gate_that_is_clicked(show):
    view, asked = show(StepView, 4)
    gate, trace = spot(view, "Forget gate"), view.subject.inspection.trace[0]
    assert gate.about.endswith(f"{trace['forget_gate'][4, 2]:.2f}")
    assert view.line == 5
    at, none = gate.area.center(), Qt.MouseButton.NoButton
    move = QMouseEvent(QMouseEvent.Type.MouseMove, at, QPointF(), none, none, Qt.NoModifier)
    view.diagram.mouseMoveEvent(move)
    assert view.line == 1
    assert "5 × 7" in view.equations.toPlainText()
    view.grab()
    click(view.diagram, at.toPoint())
    view.equations.anchorClicked.emit(QUrl("4"))
    assert (view.line, asked) == (4, [Part(0, "forget_gate", 2), Part(0, "cell", 2)])
    click(view.forward)
    click(view.forward)
    assert (view.line, asked[2:]) == (0, [5])


def test_only_a_unit_that_is_held_counts_as_held():
    holds = (Hold(Part(0, "cell", 2)), Hold(Part(1, "hidden", None)))
    subject = Subject(None, None, holds, [], 0, None)
    parts = [(0, "cell", 2), (0, "cell", None), (1, "hidden", 5), (0, "cell", 3), (1, "cell", 2)]
    assert [subject.is_held(Part(*part)) for part in parts] == [True, True, True, False, False]


def test_the_unrolled_lstm_shows_its_gates_and_its_cell_state(show):
    view, asked = show(UnrolledView, 8)
    shown = [each.key[1].quantity for each in view.diagram.spots if each.key[0] == 8 and each.about]
    assert shown == ["hidden", "cell", "input_gate", "forget_gate", "output_gate"]
    click(view.diagram, spot(view, "After b, cell").area.center().toPoint())
    click(view.diagram, spot(view, "After a, cell").area.center().toPoint())
    assert asked == [Part(0, "cell", 2), 7]


def test_the_gradient_goes_back_through_each_model_that_has_one(show):
    words = random_network("gru", TEXT, options={"tokens": "word"})
    view, asked = show(GradientsView, 11, words, count_model(TEXT, 2))
    (_, own), (_, rival), (_, counts) = view.lanes
    assert (own.token.token, list(own.norms)) == ("i", ["hidden", "cell"])
    assert (rival.token.token, list(rival.norms), counts) == ("hid", ["hidden"], None)
    assert len(view.plot.series) >= 2
    view.animation.setCurrentTime(view.animation.duration())
    view.grab()
    click(view.diagram, spot(view, "“big”, 2 back").area.center().toPoint())
    assert asked == [2]
    click(view.replay)
    assert view.animation.state() == view.animation.State.Running
