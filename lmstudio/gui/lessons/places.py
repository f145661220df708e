"""Setting each tab up for a step. This is all that the lessons know of the tabs."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lmstudio.gui.lessons.own_work import OwnWork, Waits
from lmstudio.gui.widgets.model_picker import ModelTicks
from lmstudio.gui.widgets.panels import Switch
from lmstudio.inference.sampling import SampleSettings
from lmstudio.lessons.steps import Scene

if TYPE_CHECKING:
    from lmstudio.gui.window import MainWindow


class Places:
    """Each method gets the scene and its models' paths, once the last of those is in use."""

    def __init__(self, window: "MainWindow", own: OwnWork) -> None:
        self._window, self._own = window, own
        self.by_tab: dict[str, Callable[[Scene, Sequence[Path]], Waits | None]] = {
            "corpus": self._corpus,
            "vocabulary": self._vocabulary,
            "train": self.train,
            "generate": self._generate,
            "evaluate": self._evaluate,
            "inspect": self._inspect,
        }

    def _corpus(self, scene: Scene, paths: Sequence[Path]) -> None:
        self._window.show_tab("corpus")

    def _vocabulary(self, scene: Scene, paths: Sequence[Path]) -> None:
        tab, workspace = self._window.vocabulary, self._window.workspace
        self._own.fill(tab.counting.form, vars(workspace.options))
        self._own.keep(tab.inquiry, partial(tab.inquiry.set, ngram=tab.inquiry.options.ngram))
        tab.inquiry.set(ngram=1)
        tab.show_view(scene.view)
        self._window.show_tab("vocabulary")

    def train(self, scene: Scene, paths: Sequence[Path]) -> None:
        tab = self._window.train
        tab.runs.tick_only(paths)
        self._own.choose(tab.curves.axis, "step")
        self._own.choose(tab.curves.quantity, scene.knobs.get("quantity", "perplexity"))
        self._show("train", tab.pictures, scene.view if scene.place == "train" else "curves")

    def _generate(self, scene: Scene, paths: Sequence[Path]) -> Waits:
        tab = self._window.generate
        tab.writer.stop()
        self._own.fill(tab.sampling.form, vars(SampleSettings(**scene.knobs)))
        self._own.type(tab.writer.editor, scene.text, tab.writer.editor.replace)
        self._tick(tab.others, paths)
        self._show("generate", tab.views, scene.view)
        tab.write()
        yield lambda: not tab.writer.writing

    def _evaluate(self, scene: Scene, paths: Sequence[Path]) -> None:
        tab = self._window.evaluate
        editor, by_line = tab.sentences.editor, tab.sentences.by_line
        if scene.view == "chain":
            token = tab.chain.token
            self._own.keep(token, partial(token.setText, token.text()))
            token.setText(scene.text)
            tab.chain.steps.setValue(1)
        elif scene.text:
            self._own.type(editor, scene.text, editor.setPlainText)
            self._own.keep(by_line, partial(by_line.setChecked, by_line.isChecked()))
            by_line.setChecked(True)
            tab.sentences.look_at(scene.text.count("\n"))
        self._own.choose(tab.text, "held")
        self._tick(tab.others, paths)
        self._show("evaluate", tab.views, scene.view)
        if "constant" in scene.knobs:
            tab.set_constant(scene.knobs["constant"])

    def _inspect(self, scene: Scene, paths: Sequence[Path]) -> Waits:
        tab = self._window.inspect
        self._own.type(tab.editor, scene.text, tab.editor.setPlainText)
        self._tick(tab.others, paths)
        self._window.show_tab("inspect")
        tab.invalidate()
        yield lambda: not self._window.workspace.jobs.busy(tab)  # then it knows the model's views
        tab.views.reveal(tab.views.views[scene.view])
        tab.go_to(len(scene.text))

    def _show(self, tab: str, switch: Switch, view: str) -> None:
        self._own.keep(switch, partial(switch.reveal, switch.current))
        switch.reveal(switch.views[view])
        self._window.show_tab(tab)

    def _tick(self, ticks: ModelTicks, paths: Sequence[Path]) -> None:
        self._own.keep(ticks, partial(ticks.tick_only, [entry.path for entry in ticks.entries]))
        ticks.tick_only(paths)
