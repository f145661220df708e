import sys

import pytest

from lmstudio.base.errors import StudioError
from tests.gui.walker import Walker


@pytest.mark.slow
def test_a_short_random_walk_raises_nothing_and_leaves_nothing_stuck(
    open_window, tmp_path, monkeypatch
):
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: raised.append(error))
    walker = Walker(0, tmp_path, monkeypatch)
    try:
        for _ in range(250):
            walker.step()
        walker.come_to_rest()
    finally:
        walker.close()
    assert [error for error in raised if not isinstance(error, StudioError)] == []
