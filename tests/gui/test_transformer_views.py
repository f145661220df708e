"""The views of a transformer and the map of embeddings, each without the window around it."""

import dataclasses
import gc
import itertools

import numpy as np
import pytest
from PySide6.QtTest import QTest

from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.attention import AttentionView
from lmstudio.gui.tabs.inspect.blocks import BlocksView
from lmstudio.gui.tabs.inspect.heads import HeadsView
from lmstudio.gui.tabs.inspect.lens import LensView
from lmstudio.gui.tabs.inspect.neighbours import NeighboursView
from lmstudio.gui.tabs.inspect.view import Subject
from lmstudio.inference.inspection import inspect_text
from lmstudio.models.protocol import HEAD, Hold, Part
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.store.model_file import Origin
from tests.gui.driving import click, dispose, wait_until
from tests.support import random_network


@pytest.fixture
def show(qapp):
    jobs, views = Jobs(None), []

    def settle(view):
        wait_until(lambda: jobs.idle)
        view.grab()

    def make(kind, model, text="a big cab hid a jig", position=9, part=None, snapshots=None):
        saved = SavedModel(model, Origin(step=9))
        vars(saved)["snapshots"] = snapshots or {}
        views.append(view := kind(jobs))
        view.resize(960, 430)
        view.show()
        view.present(Subject(saved, inspect_text(model, text), (), [], position, part))
        settle(view)
        return view

    make.settle = settle
    gc.disable()
    yield make
    jobs.shut_down()
    for view in views:
        dispose(view)
    gc.enable()


def click_spot(diagram, key):
    click(diagram, next(s for s in diagram.spots if s.key == key).area.center().toPoint())


@pytest.mark.parametrize("kind", [BlocksView, HeadsView])
@pytest.mark.parametrize(("layers", "heads"), [(2, 4), (30, 9)])
def test_a_head_is_selected_by_a_click_and_marked_when_held(show, kind, layers, heads):
    model, head = random_network("transformer", layers=layers, heads=heads), Part(1, HEAD, 2)
    view, picked = show(kind, model, part=Part(1, "hidden", 0)), []
    view.part_picked.connect(picked.append)
    assert all(view.diagram.rect().toRectF().contains(spot.area) for spot in view.diagram.spots)
    click_spot(view.diagram, head)
    assert picked == [head]
    room = next(spot.area for spot in view.diagram.spots if spot.key == head).toRect()
    before = view.diagram.grab(room).toImage()
    view.present(dataclasses.replace(view.subject, holds=(Hold(head),)))
    assert view.diagram.grab(room).toImage() != before


def test_a_second_click_opens_a_head(show):
    view, wanted = show(HeadsView, random_network("transformer"), part=Part(1, HEAD, 0)), []
    view.view_wanted.connect(wanted.append)
    click_spot(view.diagram, Part(1, HEAD, 0))
    assert wanted == ["attention"]


@pytest.mark.parametrize("kind", [BlocksView, HeadsView, LensView, AttentionView, NeighboursView])
@pytest.mark.parametrize(("text", "position"), [("a", 0), ("a big jig" * 11, 96)])
def test_every_view_draws_a_text_of_one_token_and_the_end_of_a_long_one(show, kind, text, position):
    view = show(kind, random_network("transformer", layers=1), text, position)
    picture = view.diagram if hasattr(view, "diagram") else view.map
    assert picture.isVisible()
    assert picture.values.size if kind is AttentionView else picture.spots


def test_the_map_overprints_no_label_finds_a_rare_token_and_replays(show):
    characters = "".join(map(chr, range(0x4E00, 0x4E00 + 4000)))
    model = random_network("gru", characters)
    start = np.random.default_rng(0).integers(-127, 127, (600, 5), np.int8)
    view = show(NeighboursView, model, characters[:20], snapshots={0: start})
    labels = [spot.area for spot in view.map.spots if spot.area.height() > 8]
    assert len(labels) > 100
    assert not any(a.intersects(b) for a, b in itertools.combinations(labels, 2))
    view.query.setText(characters[-1])
    show.settle(view)
    click_spot(view.map, nearest := view.table.rows[0][0])
    assert view.query.text() == nearest
    QTest.keyClicks(view.query, "z")
    show.settle(view)
    assert "no token" in view.title.text()
    click(view.play)
    assert (view.map.stage, view.step.text()) == (0, "Step 0")
    view.slider.setValue(view.slider.maximum() - 1)
    wait_until(lambda: view.map.stage == 1)
    assert view.step.text() == "Step 9"


def test_a_model_file_has_a_map_and_says_why_it_has_no_replay(show):
    view = show(NeighboursView, random_network("gru"))
    assert (view.replay.isVisible(), "keeps no stages" in view.note.text()) == (False, True)
