"""The class's models side by side on one text. No figure in a file is trusted."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from lmstudio.base.errors import StudioError
from lmstudio.base.language import listed, sentences, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.classroom.keys import with_its_text
from lmstudio.classroom.papers import Checked, Paper, Papers
from lmstudio.classroom.texts import packed
from lmstudio.classroom.work import Work
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import Question
from lmstudio.runs.judging import held_out_text
from lmstudio.runs.leaderboard import Standing, ranked, standing_of
from lmstudio.runs.saved import SavedModel
from lmstudio.text.reading.library import Library

Pile = list[tuple[Work, Paper]]
_COMPARED = 5  # students whose held-out texts stand for the class


def rank_runs(
    question: Question, pile: Pile, material: Material, library: Library | None, papers: Papers
) -> Task[None]:
    """Without a `library` they read the text that they held out, if that is the same for most."""
    if not (pile := [(work, paper) for work, paper in pile if paper.answers[question.id].given]):
        return
    held_out = library is None
    if held_out:
        library = yield from _common_held_out(question, pile, material)
    handed_out = _digests_as_handed_out(library) if library and not held_out else set()
    standings, owners = list[Standing](), dict[SavedModel, Checked]()
    by_weights = defaultdict[str, list[Paper]](list)
    for number, (work, paper) in enumerate(pile):
        yield Progress(tr("Scoring {name}", name=work.file), number / len(pile))
        checked, run = paper.answers[question.id], work.run(work.cover.answers[question.id].run)
        used = run.manifest.plan.used_settings() if run else work.cover.settings
        checked.model = {"settings": {name: str(value) for name, value in used.items()}}
        try:
            saved = _model_of(work, question, material if held_out else None)
            checked.digest = _fingerprint(saved)
            checked.model["model"] = saved.model.architecture.summary
            if library:
                standing = yield from standing_of(saved, library)
                if not standing.seen and handed_out.intersection(saved.origin.hashes):
                    standing = replace(standing, seen=tr("trained on this text"))
                standings.append(standing)
                owners[saved] = checked
        except StudioError as error:
            checked.notes.append(error.cause)
            continue
        if saved.model.architecture.trainable:  # count models are equal without any copying
            by_weights[checked.digest].append(paper)
    _note_twins(question, list(by_weights.values()))
    if not library:
        papers.explanation = tr(
            "⚠ The models are not ranked, since no text is known that they all held out. Choose "
            "one that the class has not had."
        )
        return
    board = ranked(standings, held_out)
    papers.text = tr("held-out text") if held_out else library.source.name
    anew = tr("Each model was scored anew on {text}.", text=papers.text)
    papers.explanation = sentences(anew * bool(standings), board.explanation)
    papers.by_perplexity = board.by_perplexity
    for place, standing in board.places:
        owners[standing.saved].model |= standing.summary() | {"rank": place}
        owners[standing.saved].notes += standing.notes()


def _model_of(work: Work, question: Question, material: Material | None) -> SavedModel:
    """With a `material`, it can find the text that it learnt."""
    part = work.cover.answers[question.id].run
    saved, run = work.model(part), work.run(part)
    return with_its_text(saved, run, material) if run and material else saved


def _common_held_out(question: Question, pile: Pile, material: Material) -> Task[Library | None]:
    """The end of a running text is the same for all, but each seed holds out other rows."""
    found = list[Library]()
    for work, _ in pile:
        with suppress(StudioError):
            found.append((yield from held_out_text([_model_of(work, question, material)])))
        if len(found) == _COMPARED:
            break
    digests = [tuple(file.sha256 for file in each.files) for each in found]
    shared = (n for n, digest in enumerate(digests) if 2 * digests.count(digest) > len(found))
    return next((found[n] for n in shared), None)


def _digests_as_handed_out(library: Library) -> set[str]:
    """Of its files, in each form in which a student could have them."""
    files = range(len(library.files))
    forms = (packed(library, number, groups)[1] for number in files for groups in (False, True))
    return {hashlib.sha256(data).hexdigest() for data in forms}


def _note_twins(question: Question, groups: list[list[Paper]]) -> None:
    for twins in groups:
        for paper in twins:
            if others := listed(other.title for other in twins[:4] if other is not paper):
                note = tr("the same weights as {student}", student=others)
                paper.answers[question.id].notes.append(note)


def _fingerprint(saved: SavedModel) -> str:
    found = hashlib.sha256()
    for _, array in sorted(saved.model.weights.items()):
        found.update(array.tobytes())
    return found.hexdigest()[:16]
