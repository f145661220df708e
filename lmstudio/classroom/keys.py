"""The teacher's answer keys, which no file for students holds, and checking answers by them."""

import math
from contextlib import suppress
from dataclasses import replace

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.places import home
from lmstudio.base.tasks import Task
from lmstudio.classroom.assignment import (
    as_handed_out,
    is_plain,
    open_assignment,
    plain_sheet,
    teachers_copy,
)
from lmstudio.lessons.answers import Answer, check
from lmstudio.lessons.evidence import Evidence
from lmstudio.lessons.runs import Material
from lmstudio.lessons.sine import SineSettings, fit_sine
from lmstudio.lessons.worksheet import OWN, Question, Screen, Worksheet
from lmstudio.runs.saved import Run, SavedModel
from lmstudio.runs.texts import training_text
from lmstudio.runs.train import held_out_loss
from lmstudio.text.corpus import load_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.samples import PREFIX
from lmstudio.text.reading.sources import Source


def find_keys(sheet: Worksheet, draft: Material | None) -> Material | None:
    """The copy that handing out left on this computer. Where the teacher's draft still asks the
    same, its key wins, so a wrong key can be mended after the work has come in."""
    try:
        kept = open_assignment(teachers_copy(sheet))
    except StudioError:
        kept = None
    if is_plain(sheet):  # it has none, and its words are ours
        return Material(plain_sheet(sheet.title), kept.experiment if kept else None)
    if draft:
        draft = replace(draft, sheet=as_handed_out(draft.sheet))
        draft = draft if draft.sheet.id == sheet.id else None
    if not kept:
        return draft
    newer = {(q.id, q.kind, q.prompt): q for q in (draft.sheet.questions if draft else ())}
    steps = (
        step.but(questions=tuple(newer.get((q.id, q.kind, q.prompt), q) for q in step.questions))
        for step in kept.sheet.steps
    )
    return replace(kept, sheet=kept.sheet.but(steps=tuple(steps)))


def is_about_own_run(sheet: Worksheet, question: Question) -> bool:
    screen = sheet.step_of(question).screen
    models = (question.model,) if question.model or not screen else screen.models
    return bool(question.measure) and models[-1:] == (OWN,)


def settled(question: Question, material: Material) -> Task[Question]:
    """With its measure taken, once for the whole class. Its step's runs may have to be trained."""
    screen = material.sheet.step_of(question).screen or Screen("corpus")
    folder, corpus = home() / "assignments" / "runs", None
    yield from material.prepare(screen, folder)
    if screen.source:
        options = TextOptions(**material.options(screen.source, screen.options))
        corpus = yield from load_corpus(material.source(screen.source), options)
    sine = (yield from fit_sine(SineSettings())) if screen.tab == "sine" else None
    seen = Evidence(material.paths(screen, folder), screen, screen.typed, corpus, sine)
    verdict = check(question, Answer(), seen)
    value = verdict.facts[question.fact or next(iter(verdict.facts))]
    return question.but(
        measure="", value=round(value, 4) if abs(value) > 1 else value, answer=verdict.explanation
    )


def with_its_text(saved: SavedModel, run: Run, material: Material) -> SavedModel:
    """Handed-in work names no text, but the teacher has the one that went out."""
    task, manifest, samples = material.experiment, run.manifest, saved.origin.text
    source = task.source if task else Source()
    if samples and all(path.startswith(PREFIX) for path in samples.samples):
        source = Source(samples.samples)
    valid = task.valid if task and manifest.corpus.valid_source else None
    text = replace(manifest.corpus, source=source, valid_source=valid)
    return replace(saved, run=replace(run, manifest=replace(manifest, corpus=text)))


def with_its_run(
    saved: SavedModel, run: Run | None, material: Material
) -> Task[tuple[SavedModel, bool]]:
    """And whether its held-out loss was measured again, which needs the text that it learnt."""
    if not (run and run.manifest.result):
        return saved, False
    saved = with_its_text(saved, run, material)
    manifest = (saved.run or run).manifest
    with suppress(StudioError):
        if dataset := (yield from training_text(saved)):
            loss, _ = yield from held_out_loss(saved.model, dataset)
            manifest = replace(manifest, result=replace(run.manifest.result, valid_loss=loss))
            origin = replace(saved.origin, valid_loss=math.inf if loss is None else loss)
            return SavedModel(saved.model, origin, replace(run, manifest=manifest)), True
    return saved, False


def as_claimed(question: Question, measured: bool) -> list[str]:
    """A note, if the right number can only be taken from the student's file."""
    from_weights = question.measure in ("parameters", "vocabulary_size")
    is_sure = from_weights or (measured and question.measure != "training_perplexity")
    return [] if is_sure else [tr("checked against the figure in the student's file")]
