"""All that the user has set or typed, as one value.

Saving, restoring, undoing, switching language and the lessons all work on this. The window's parts
each fill in their own fields and show them; see gui/state/keeper.py.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lmstudio.classroom.records import Marks, Student
from lmstudio.inference.sampling import SampleSettings
from lmstudio.lessons.answers import Attempt
from lmstudio.lessons.runs import Material
from lmstudio.project.exchanges import Exchange, as_json_lines
from lmstudio.runs.experiment import Experiment
from lmstudio.stats.options import StatsOptions
from lmstudio.stats.study import Study
from lmstudio.text.conversation import Conversation
from lmstudio.text.options import TextOptions
from lmstudio.text.reading import samples
from lmstudio.text.reading.sources import Source
from lmstudio.training.planning.presets import TEXT_OPTIONS
from lmstudio.training.settings import TrainSettings

COUNTING = ("tokens", "fold_case", "words_only", "lemmas")  # the Vocabulary tab's own options


@dataclass
class Sample:
    """Something that a model wrote. Its text grows until it joins a project."""

    model: str
    settings: SampleSettings
    prefix: str
    text: str = ""


@dataclass(frozen=True)
class Saved:
    """The user's own file of a project, as this window last read or wrote it."""

    path: str
    modified: int  # nanoseconds; if it differs now, someone else has written there
    work: str  # see `work_digest`
    carried: tuple[str, ...] = ()  # the texts and models that the user agreed to put in it


@dataclass(frozen=True)
class Project:
    # The text
    source: Source = field(
        default_factory=lambda: Source((samples.PREFIX + samples.first_sample(),))
    )
    checksum: str = ""  # of its files, to notice that they have changed
    text: TextOptions = TextOptions()
    insisted: tuple[str, ...] = ()  # text options that win over a preset's though at their default
    # What is asked of it
    counting: TextOptions = TextOptions("word")  # only the options in COUNTING are used
    stats: StatsOptions = StatsOptions(min_together=2)  # a pair seen once says nothing
    queries: tuple[str, ...] = ()
    query: str = ""
    reference: Source | None = None
    unknown: Source | None = None  # the texts whose author is asked for
    # The next run
    training: TrainSettings = TrainSettings()
    valid: Source | None = None
    start: str | None = None
    name: str = ""
    # Models, by path
    model: str | None = None  # the one in use, unless that is the one that the app opens with
    checkpoint: str | None = None
    model_files: tuple[str, ...] = ()
    ticked: tuple[str, ...] = ()  # the runs whose curves are shown
    rivals: dict[str, tuple[str, ...]] = field(default_factory=dict)  # compared with, by tab
    sampling: SampleSettings = SampleSettings()
    samples: tuple[Sample, ...] = ()
    chat: tuple[Exchange, ...] = ()
    corrected: tuple[Conversation, ...] = ()  # to teach; each ends with a reply that was corrected
    scored: Source | None = None  # the files that models are scored on
    # A class
    assignment: Material | None = None  # the one that the student has opened
    attempts: dict[str, Attempt] = field(default_factory=dict)  # by the worksheet's id
    student: Student = Student()
    draft: Material | None = None  # the worksheet that the teacher is writing
    editing: str = ""  # the id of its step in the editor, while that is open
    work: tuple[str, ...] = ()  # handed in, to be marked
    marks: Marks = field(default_factory=dict)  # they stay when the work is put away
    unsent: dict[str, str] = field(default_factory=dict)  # typed into dialogs; only autosaved
    lesson: str = ""  # the id of the worksheet in the side panel
    in_lessons: bool = False
    # Other controls by name, where they differ from a new project's
    controls: dict[str, Any] = field(default_factory=dict)  # lists, ticks and sliders
    views: dict[str, Any] = field(default_factory=dict)  # what is on show, and typed texts
    drafts: dict[str, Any] = field(default_factory=dict)  # half-typed or unused settings
    # Its file
    carries: bool = False  # whether that holds the texts and models themselves
    saved: Saved | None = None

    def values(self) -> dict[str, Any]:
        """The options of the next run, as they would be given to `lmstudio train`."""
        insisted = {name: getattr(self.text, name) for name in self.insisted}
        return self.text.changed() | insisted | self.training.changed()

    def study(self) -> Study:
        text = replace(self.text, **{name: getattr(self.counting, name) for name in COUNTING})
        queries = tuple(filter(None, dict.fromkeys((*self.queries, self.query))))
        return Study(self.source, text, self.stats, queries, self.reference, self.unknown)

    def with_experiment(self, experiment: Experiment) -> "Project":
        usual, options = TEXT_OPTIONS.get(experiment.settings.preset), experiment.options
        insisted = usual.changed().keys() - options.changed().keys() if usual else ()
        return replace(
            self.with_text(experiment.source, options),
            insisted=tuple(sorted(insisted)),
            training=experiment.settings,
            valid=experiment.valid,
            start=experiment.start,
            name=experiment.name,
        )

    def to_teach(self, start: str, with_files: bool) -> "Project":
        """Ready to train `start` on the corrected replies, and on the open files of pairs."""
        source = Source(self.source.paths if with_files else (), as_json_lines(self.corrected))
        text = replace(self.text if source.paths else TextOptions(), pairs=True)
        return self.with_experiment(Experiment(source, text, TrainSettings(), start=start))

    def with_study(self, study: Study) -> "Project":
        """Exploring never changes how the text is cut for training."""
        text = replace(study.text, **{name: getattr(self.text, name) for name in COUNTING})
        return replace(
            self.with_text(study.source, text),
            counting=TextOptions(**{name: getattr(study.text, name) for name in COUNTING}),
            stats=study.options,
            queries=study.queries,
            query="".join(study.queries[-1:]),
            reference=study.reference,
            unknown=study.unknown,
        )

    def with_text(self, source: Source, options: TextOptions) -> "Project":
        kept = {} if source == self.source else {"checksum": "", "valid": None}
        return replace(self, source=source, text=options, drafts={}, **kept)  # type: ignore[arg-type]

    def with_paths(self, change: Callable[[str], str]) -> "Project":
        def each(paths: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(map(change, paths))

        def moved(source: Source) -> Source:
            return Source(each(source.paths), source.pasted)

        return replace(
            self,
            source=moved(self.source),
            reference=self.reference and moved(self.reference),
            unknown=self.unknown and moved(self.unknown),
            valid=self.valid and moved(self.valid),
            scored=self.scored and moved(self.scored),
            start=self.start and change(self.start),
            model=self.model and change(self.model),
            model_files=each(self.model_files),
            ticked=each(self.ticked),
            rivals={tab: each(paths) for tab, paths in self.rivals.items()},
            work=each(self.work),
            assignment=self.assignment and self.assignment.with_paths(change),
            attempts={id: attempt.with_paths(change) for id, attempt in self.attempts.items()},
            draft=self.draft and self.draft.with_paths(change),
            saved=self.saved and replace(self.saved, path=change(self.saved.path)),
        )

    def texts(self) -> list[str]:
        asked = [each.experiment for each in self._worksheets() if each.experiment]
        assigned = [source for each in asked for source in (each.source, each.valid) if source]
        sources = filter(None, (self.source, self.reference, self.unknown, self.valid, self.scored))
        return list(
            dict.fromkeys(path for source in (*sources, *assigned) for path in source.paths)
        )

    def models(self) -> list[str]:
        rivals = (path for paths in self.rivals.values() for path in paths)
        used = (self.model, self.start, *self.model_files, *self.ticked, *rivals)
        assigned = (each.model for each in self._worksheets())
        answers = (each for attempt in self.attempts.values() for each in attempt.answers.values())
        # A run that was given as an answer may have been deleted since.
        given = (each.run for each in answers if each.run and Path(each.run).exists())
        return list(dict.fromkeys(filter(None, (*used, *assigned, *given))))

    def _worksheets(self) -> list[Material]:
        return list(filter(None, (self.assignment, self.draft)))
