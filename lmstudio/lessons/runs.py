"""The texts and models that a worksheet names, as they are found on this computer."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.places import bundled
from lmstudio.base.tasks import Progress, Task
from lmstudio.lessons import downloads
from lmstudio.lessons.worksheet import (
    ASSIGNED,
    BOOK,
    BUNDLED,
    BUNDLED_CHINESE,
    OWN,
    Screen,
    Worksheet,
)
from lmstudio.runs.experiment import Experiment, read_options
from lmstudio.runs.saved import Run, open_run
from lmstudio.runs.train import run_experiment
from lmstudio.text.options import COLUMNS, PAIRING
from lmstudio.text.reading.sources import Source

# How the teacher's files are read. The assignment's own settings say that, on either computer.
ABOUT_THE_FILES = (*COLUMNS, *PAIRING, "where", "about", "edits", "encoding", "plain")


@dataclass(frozen=True)
class Material:
    """A worksheet with what comes with it. A lesson comes with nothing."""

    sheet: Worksheet
    experiment: Experiment | None = None  # the assignment's text and settings
    model: str | None = None  # where the assignment's model is
    seed: int | None = None  # this student's, for the runs that they train themselves

    def source(self, text: str) -> Source:
        if text == ASSIGNED and self.experiment:
            return self.experiment.source
        if book := downloads.book_called(text):
            return Source.of(book.path)
        if text in ("", ASSIGNED) or text.startswith(BOOK):
            raise StudioError(tr("The worksheet has no text “{name}”.", name=text))
        return Source((text,))

    def options(self, text: str, given: dict[str, Any]) -> dict[str, Any]:
        usual = self.experiment.options.changed() if self.experiment and text == ASSIGNED else {}
        return {name: usual[name] for name in ABOUT_THE_FILES if name in usual} | given

    def names(self, screen: Screen) -> dict[str, str]:
        """Of a screen's models, by their keys."""
        names = {
            BUNDLED: tr("Bundled stories model"),
            BUNDLED_CHINESE: tr("Bundled Chinese model"),
            ASSIGNED: tr("The model that goes with it"),
            OWN: tr("The student's own run"),
            **{key: base.title for key, base in downloads.published().items()},
            **{key: request.name for key, request in self.sheet.runs.items()},
        }
        return {key: names.get(key, key) for key in screen.models}

    def request(self, key: str) -> Experiment:
        """On the processor, so that every student sees the same."""
        asked = self.sheet.runs[key]
        valid = self.experiment.valid if self.experiment and asked.source == ASSIGNED else None
        options = read_options(self.options(asked.source, asked.settings) | {"device": "cpu"})
        return Experiment(self.source(asked.source), *options, valid, asked.name)

    def paths(self, screen: Screen, folder: Path, own: Path | None = None) -> dict[str, Path]:
        """Of a screen's models, if there are such. Those that must be trained go in `folder`."""
        known = ready_made() | {ASSIGNED: Path(self.model) if self.model else None, OWN: own}
        paths = {
            key: folder / self._run_name(key) if key in self.sheet.runs else known.get(key)
            for key in screen.models
        }
        return {key: path for key, path in paths.items() if path}

    def untrained(self, screen: Screen, folder: Path) -> dict[str, Path]:
        paths = self.paths(screen, folder).items()
        return {key: path for key, path in paths if key in self.sheet.runs and not ended(path)}

    def prepare(self, screen: Screen, folder: Path) -> Task[None]:
        """Download and train what a screen lacks, without the window."""
        yield from downloads.fetch_for(screen)
        for key, out in self.untrained(screen, folder).items():
            shutil.rmtree(out, ignore_errors=True)  # of a run that was stopped
            with closing(run_experiment(self.request(key), out)) as training:
                yield from (news for news in training if isinstance(news, Progress))

    def with_paths(self, change: Callable[[str], str]) -> "Material":
        def moved(source: Source) -> Source:
            return Source(tuple(map(change, source.paths)), source.pasted)

        if asked := self.experiment:
            valid, start = asked.valid and moved(asked.valid), asked.start and change(asked.start)
            asked = replace(asked, source=moved(asked.source), valid=valid, start=start)
        return replace(self, experiment=asked, model=self.model and change(self.model))

    def _run_name(self, key: str) -> str:
        """Two lessons that ask for the same run share it."""
        asked = self.sheet.runs[key]
        whose = (
            ascii(self.experiment and self.experiment.source) if asked.source == ASSIGNED else ""
        )
        return hashlib.sha256(msgspec.json.encode([asked, whose], order="sorted")).hexdigest()[:16]


def ready_made() -> dict[str, Path]:
    return {
        BUNDLED: bundled("data/stories.safetensors"),
        BUNDLED_CHINESE: bundled("data/chinese-stories.safetensors"),
        **{key: Path(base.address) for key, base in downloads.published().items()},
    }


def ended(path: Path) -> Run | None:
    """The run there, if it was trained to its end."""
    try:
        run = open_run(path)
    except StudioError:
        return None
    return run if run.manifest.result and run.baselines else None
