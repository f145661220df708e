"""Is this sentence likely, and is my network any good?"""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker

from lmstudio.base.language import mark, tr, translated
from lmstudio.base.tasks import Progress
from lmstudio.gui import dialogs
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.evaluate.chain import Chain
from lmstudio.gui.tabs.evaluate.comparing import Board, Comparison, Files, Gathering, Horizon
from lmstudio.gui.tabs.evaluate.guessing import Guessing
from lmstudio.gui.tabs.evaluate.marking.view import Marking
from lmstudio.gui.tabs.evaluate.sentences import Sentences
from lmstudio.gui.widgets.grouped_switch import GroupedSwitch
from lmstudio.gui.widgets.kept import Kept, keep
from lmstudio.gui.widgets.layout import Choice, button, label, panel, row, section, slider
from lmstudio.gui.widgets.model_picker import ModelPicker, ModelTicks
from lmstudio.gui.widgets.panels import Page
from lmstudio.inference.working import laplace_constant, with_constant
from lmstudio.project.project import Project
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.judging import held_out_loss, held_out_text
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.texts import read_to_score
from lmstudio.runs.train import run_experiment
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings

_TEXTS = {
    "held": mark("The model's held-out text"),
    "corpus": mark("The open corpus"),
    "typed": mark("The typed sentences"),
}
_FILE_SETS = {"corpus": _TEXTS["corpus"]}
_CLASS_TEXTS = {"held": mark("The text that the class held out")} | _FILE_SETS
_NOTCHES = 10  # of the slider for each power of ten
_LOWEST, _HIGHEST = -3 * _NOTCHES, 6 * _NOTCHES  # the lowest notch stands for zero


class EvaluateTab(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._registry, jobs = workspace, workspace.registry, workspace.jobs
        self._files: Source | None = None
        self._compared: object = None
        self._trial: tuple[Path, float] | None = None  # a model, and the ε tried on it
        self.sentences = Sentences(jobs)
        self.chain = Chain((tr("Count a bigram model"), partial(self._count, 2)))
        about = tr("The text to score the models on.")
        self.text = Choice(tr("Text"), about, translated(_TEXTS))
        self.file_set = Choice(
            tr("Files"), tr("The files to give a perplexity each."), translated(_FILE_SETS)
        )
        self.files = Files(jobs, partial(self._gather, self.file_set))
        self.board = Board(jobs, partial(self._gather, self.text))
        self.others = ModelTicks(self._registry, "evaluate")
        self.horizon = Horizon(jobs, partial(self._gather, self.text), self.others.colours)
        self.class_text = Choice(tr("Text"), about, translated(_CLASS_TEXTS))
        self.marking = Marking(jobs, self._gather_for_class)
        self._choices = {
            self.text: _TEXTS,
            self.file_set: _FILE_SETS,
            self.class_text: _CLASS_TEXTS,
        }
        self.game = Guessing(workspace, self.others)
        self.views = GroupedSwitch(
            {
                tr("One model"): {
                    "sentences": (tr("Sentences"), self.sentences),
                    "files": (tr("Files"), self.files),
                    "chain": (tr("Bigram chain"), self.chain),
                },
                tr("Rival models"): {
                    "leaderboard": (tr("Leaderboard"), self.board),
                    "horizon": (tr("k steps ahead"), self.horizon),
                    "game": (tr("Guessing game"), self.game),
                    "class": (tr("Class"), self.marking),
                },
            }
        )
        self.marking.cleared.connect(self._clear_work)
        self._clear_work()
        self.constant = slider(
            tr("Laplace's constant"),
            tr(
                "The imagined count. Zero is no smoothing; a huge one forgets the context. "
                "The saved model stays as it is."
            ),
            _LOWEST,
            _HIGHEST,
        )
        self._constant_name = label(role="heading")
        self._smoothing = panel(self._constant_name, self.constant, gap=4)
        self._rivals = section(tr("Compare with"), self.others, gap=4)
        files = button(
            tr("Files…"),
            lambda: self.score_files(dialogs.choose_files(self, tr("Files to score"))),
            tr("Score files of your own."),
            "corpus",
        )
        folder = button(
            tr("Folder…"),
            lambda: self.score_files(dialogs.choose_folder(self, tr("Folder to score"))),
            tr("Score every file in a folder."),
            "folder",
        )
        self._texts = section(tr("On this text"), *self._choices, row(files, folder), gap=6)
        self._counting = button(
            tr("Count a Laplace trigram"),
            partial(self._count, 3),
            tr("Make a count model of the open text, to compare with and to see worked out."),
        )
        self._picker = ModelPicker(self._registry)
        self.arrange(
            [
                self._picker,
                self._smoothing,
                self._rivals,
                self._texts,
                self.game.rules,
            ],
            [self._counting, self.game.texts, self.marking.saving],
            panel(row(self.views.groups, None), self.views, gap=6, stretch=self.views),
        )
        self._registry.model_changed.connect(self.invalidate)
        self.constant.valueChanged.connect(self._smooth)
        self.others.changed.connect(self._compare_models)
        for choice in self._choices:
            choice.activated.connect(self._compare)
        self.views.switched.connect(self._show_settings)
        workspace.corpus_changed.connect(partial(self._text_changed, "corpus"))
        self.sentences.editor.textChanged.connect(partial(self._text_changed, "typed"))
        self._show_settings()
        sentences = self.sentences
        keep("evaluate", view=self.views, on=self.text, files=self.file_set)
        keep("evaluate.class", on=self.class_text)
        keep("evaluate", text=sentences.editor, by_line=sentences.by_line)
        keep("evaluate", token=self.chain.token, steps=self.chain.steps)
        keep("evaluate.details", view=sentences.details)
        Kept("evaluate.line.view", sentences, lambda: sentences.line, sentences.look_at)
        Kept("evaluate.constant", self.constant, self._tried_constant, self._try_constant)

    def project_fields(self, project: Project) -> dict[str, Any]:
        self.marking.use_keys(project.draft)  # the teacher may be mending one
        own = {"scored": self._files, "work": self.marking.paths, "marks": self.marking.book.marks}
        return own | self.others.project_fields(project)

    def show_project(self, project: Project) -> None:
        self.others.show_project(project)
        if project.scored != self._files:
            self._offer_files(project.scored)
        self.marking.book.take(project.marks)
        if project.work != self.marking.paths:
            self._clear_work()
            self.mark_work(list(project.work))

    def score_files(self, paths: list[str]) -> None:
        if paths:
            self._offer_files(Source.of(*paths))
            for choice in self._choices:
                choice.choose("files")
            self._compare()

    def _offer_files(self, files: Source | None) -> None:
        self._files = files
        for choice, usual in self._choices.items():
            choice.offer(translated(usual) | ({"files": files.name} if files else {}))
        self._compare()

    def mark_work(self, paths: list[str]) -> None:
        """Work that comes later joins what is there."""
        self.marking.paths = tuple(dict.fromkeys([*self.marking.paths, *paths]))
        self.marking.invalidate()
        if self.marking.paths:
            self.views.offer_only(self.views.views)
            self.views.reveal(self.marking)

    def refresh(self) -> None:
        if not (saved := self._registry.model):
            return
        self.sentences.editor.offer_example(saved.examples.rivals)
        self._use(saved)
        self._show_settings()
        # A model that is training changes every second, and scoring a book takes longer.
        chosen = self._registry.chosen
        identity = (chosen, None if self._registry.entries[chosen].live else saved)
        if identity != self._compared:
            self._compared = identity
            self._compare_models()

    def _clear_work(self) -> None:
        self.marking.paths = ()
        self._workspace.jobs.cancel(self.marking)
        self.views.reveal(self.sentences)
        self.views.offer_only(self.views.views.keys() - {"class"})

    def _tried_constant(self) -> float | None:
        model, constant = self._trial or (None, None)
        return constant if model == self._registry.chosen else None

    def _try_constant(self, constant: float | None) -> None:
        self._trial = None if constant is None else (self._registry.chosen, float(constant))
        self.invalidate()

    def _smooth(self, notch: int) -> None:
        self._try_constant(0.0 if notch == _LOWEST else float(f"{10 ** (notch / _NOTCHES):.2g}"))

    def _use(self, saved: SavedModel) -> None:
        model, jobs, picker = saved.model, self._workspace.jobs, self._picker
        constant, tried = laplace_constant(model), self._tried_constant()
        if constant is not None and tried is not None:
            model, constant = with_constant(model, tried), tried
            scoring = held_out_loss(replace(saved, model=model), self._registry.training_text)
            jobs.start(picker, scoring, picker.show_loss, failed=lambda _: picker.show_loss(None))
        else:
            jobs.cancel(picker)
            picker.show_loss(saved.origin.valid_loss)
        with QSignalBlocker(self.constant):
            self.constant.setValue(round(_NOTCHES * math.log10(constant)) if constant else _LOWEST)
        value = f"{constant or 0:,.10g}"
        self._constant_name.setText(tr("Laplace's constant ε = {value}", value=value))
        self.sentences.set_model(model)
        self.chain.set_model(model)

    def _show_settings(self) -> None:
        view, saved = self.views.current, self._registry.model
        adjustable = bool(saved and laplace_constant(saved.model) is not None)
        self._smoothing.setVisible(adjustable and view in (self.sentences, self.chain))
        self._texts.setVisible(isinstance(view, Comparison | Marking))
        self.text.setVisible(view not in (self.files, self.marking))
        self.file_set.setVisible(view is self.files)
        self.class_text.setVisible(view is self.marking)
        self._rivals.setVisible(view in (self.board, self.horizon, self.game))
        self._counting.setVisible(view not in (self.game, self.marking))
        self._picker.setVisible(view is not self.marking)
        self.marking.saving.setVisible(view is self.marking)
        for part in (self.game.rules, self.game.texts):
            part.setVisible(view is self.game)

    def _text_changed(self, which: str) -> None:
        if any(choice.value == which for choice in self._choices):
            self._compare()

    def _compare(self) -> None:
        self.marking.invalidate()
        self._compare_models()

    def _compare_models(self) -> None:
        self.board.held_out = self.text.value == "held"
        for view in (self.files, self.board, self.horizon, self.game):
            view.invalidate()

    def _count(self, order: int) -> None:
        if corpus := self._workspace.corpus:
            settings = TrainSettings(model="ngram", order=order, smoothing="laplace")
            experiment = Experiment(corpus.library.source, corpus.options, settings)
            self._workspace.queue.add(partial(run_experiment, experiment, loaded=corpus))

    def _gather_for_class(self) -> Gathering | None:
        return None if self.class_text.value == "held" else self._gather(self.class_text)

    def _gather(self, choice: Choice) -> Gathering:
        """Notes the choices now, on the window's thread; the task then touches no widget."""
        registry, corpus, text = self._registry, self._workspace.corpus, choice.value
        entry, checkpoint = registry.entries[registry.chosen], registry.checkpoint
        others = self.others.entries
        source = (text == "files" and self._files) or Source(pasted=self.sentences.editor.text)

        def task() -> Gathering:
            yield Progress(tr("Loading the models"))
            models = [entry.load(checkpoint), *(other.load() for other in others)]
            if text == "corpus" and corpus:
                return models, corpus.library
            if text != "held":
                return models, (yield from read_to_score(models[0], source, TextOptions()))
            return models, (yield from held_out_text(models, registry.training_text))

        return task()
