"""The views of the tab, in their groups. Projects and lessons store the views' ids."""

from lmstudio.base.language import mark
from lmstudio.gui.tabs.inspect.attention import AttentionView
from lmstudio.gui.tabs.inspect.blocks import BlocksView
from lmstudio.gui.tabs.inspect.gradients import GradientsView
from lmstudio.gui.tabs.inspect.heads import HeadsView
from lmstudio.gui.tabs.inspect.lens import LensView
from lmstudio.gui.tabs.inspect.neighbours import NeighboursView
from lmstudio.gui.tabs.inspect.recall import RecallView
from lmstudio.gui.tabs.inspect.step import StepView
from lmstudio.gui.tabs.inspect.taking_away import TakingAwayView
from lmstudio.gui.tabs.inspect.units import UnitsView
from lmstudio.gui.tabs.inspect.unrolled import UnrolledView
from lmstudio.gui.tabs.inspect.view import InspectView

VIEWS: dict[str, dict[str, tuple[str, type[InspectView]]]] = {
    mark("Forwards"): {
        "unrolled": (mark("Unrolled"), UnrolledView),
        "step": (mark("One step"), StepView),
        "blocks": (mark("Blocks"), BlocksView),
        "lens": (mark("Logit lens"), LensView),
        "recall": (mark("Recall"), RecallView),
    },
    mark("Attention"): {
        "heads": (mark("All heads"), HeadsView),
        "attention": (mark("One head"), AttentionView),
    },
    mark("Parts"): {
        "units": (mark("Heat map"), UnitsView),
        "take_away": (mark("Take a part away"), TakingAwayView),
    },
    mark("Backwards"): {
        "gradients": (mark("Gradient"), GradientsView),
    },
    mark("Embeddings"): {
        "neighbours": (mark("Map of the embeddings"), NeighboursView),
    },
}
