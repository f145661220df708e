"""How strongly the last prediction depends on each earlier step."""

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.view import InspectView, Subject
from lmstudio.gui.widgets.layout import panel, quiet_text
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.inference.inspection import gradient_by_distance
from lmstudio.models.protocol import HasGradients


class GradientsView(InspectView):
    needs, shows_part, shows_rivals = HasGradients, False, True

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.plot = Plot(tr("Gradient by distance"))
        self.plot.across.whole = True
        self.plot.set_axes(
            tr("Tokens back from the end of the text"), tr("Gradient norm"), log_y=True
        )
        about = tr(
            "How strongly the last prediction depends on each earlier state or, in a network that "
            "has none, on each earlier token's embedding. A falling line is a vanishing gradient, "
            "a rising one an exploding gradient."
        )
        self.arrange(panel(quiet_text(about), self.plot), *self.plot.controls)

    def read(self, subject: Subject) -> None:
        self.work(_gradients(subject), self._show)

    def _show(self, found: list[tuple[str, Floats]]) -> None:
        self.plot.draw(
            [Series(name, np.arange(len(norms)), norms, n) for n, (name, norms) in enumerate(found)]
        )


def _gradients(subject: Subject) -> Task[list[tuple[str, Floats]]]:
    found, inspection = [], subject.inspection
    for each in [subject.saved, *(entry.load() for entry in subject.rivals)]:
        yield Progress(tr("Following the gradient back"))
        model = inspection.model if each is subject.saved else each.model
        norms, name = gradient_by_distance(model, inspection.text), each.origin.name
        found.append((name if len(norms) else tr("{name} (has no gradient)", name=name), norms))
    return found
