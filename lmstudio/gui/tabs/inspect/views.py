"""The views of the tab, in their groups. Projects and lessons store the views' ids."""

from lmstudio.base.language import mark
from lmstudio.gui.tabs.inspect.attention import AttentionView
from lmstudio.gui.tabs.inspect.gradients import GradientsView
from lmstudio.gui.tabs.inspect.neighbours import NeighboursView
from lmstudio.gui.tabs.inspect.recall import RecallView
from lmstudio.gui.tabs.inspect.units import UnitsView
from lmstudio.gui.tabs.inspect.unrolled import UnrolledView
from lmstudio.gui.tabs.inspect.view import InspectView

VIEWS: dict[str, dict[str, tuple[str, type[InspectView]]]] = {
    mark("Forwards"): {
        "unrolled": (mark("Unrolled"), UnrolledView),
        "recall": (mark("Recall"), RecallView),
    },
    mark("Attention"): {
        "attention": (mark("Attention"), AttentionView),
    },
    mark("Parts"): {
        "units": (mark("Heat map"), UnitsView),
    },
    mark("Backwards"): {
        "gradients": (mark("Gradient by distance"), GradientsView),
    },
    mark("Embeddings"): {
        "neighbours": (mark("Nearest tokens"), NeighboursView),
    },
}
