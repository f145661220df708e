"""Check that the point of each step of the lessons shows.

    .venv/bin/python scripts/check_lessons.py --seeds 3 [LESSON...]
    xvfb-run -s "-screen 0 1280x720x24" .venv/bin/python scripts/check_lessons.py [LESSON...]

The first trains and measures without a window, once for each seed. The second plays the lessons in
full in the real window, as a student does. Both take minutes, so the tests leave them out.

A step's `claim`, in its lesson's file, is a Python expression about the facts that the step's
questions measure. It must say all that the words and the right choices take for granted.
"""

import argparse
import functools
import math
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lmstudio.api import export_run
from lmstudio.base.language import VARIABLE
from lmstudio.base.tasks import finish
from lmstudio.inference.sampling import SampleSettings, sample_text
from lmstudio.lessons.course import course, in_language, lesson_files
from lmstudio.lessons.downloads import bytes_lacking
from lmstudio.lessons.evidence import Evidence, measure_of
from lmstudio.lessons.runs import Material
from lmstudio.lessons.sine import SineSettings, fit_sine
from lmstudio.runs.saved import open_model, open_run
from lmstudio.text.corpus import load_corpus
from lmstudio.text.options import TextOptions

LONGEST = 180  # seconds for a lesson


@functools.cache
def claims(code):
    lessons = (tomllib.loads(path.read_text("utf-8")) for path in lesson_files())
    steps = (step for lesson in lessons for step in lesson["steps"])
    return {step["id"]: in_language(step.get("claim", ""), code) for step in steps}


def script_ratio(run):
    """The perplexity that the run's script reaches by itself, over the run's own."""
    out = Path(os.environ["LMSTUDIO_HOME"], "script.py")
    export_run(run, out=out)
    printed = subprocess.run([sys.executable, out], capture_output=True, text=True, check=True)
    theirs = float(re.findall(r"perplexity (\S+)", printed.stdout)[0])
    return theirs / open_run(run).summary()["valid_perplexity"]


def judge(step, facts, paths, code, faults=()):
    """Prints the verdict, and gives whether the step fails."""
    claim = claims(code)[step.id]
    if "script_ratio" in claim:  # no question measures it, since it starts another Python
        facts = facts | {"script_ratio": script_ratio([*paths.values()][-1])}
    if claim and not eval(f"({claim})", {"inf": math.inf, "math": math} | facts):
        faults = [*faults, f"not so: {claim}"]
    shown = ", ".join(f"{name} {value:.4g}" for name, value in facts.items())
    print(f"{'FAIL' if faults else 'ok  '} {step.id}: {shown}", *faults, sep="\n     ", flush=True)
    return bool(faults)


def steps_of(lesson, given):
    for step in lesson.steps:
        if given.lessons and not {lesson.id, step.id} & set(given.lessons):
            continue
        if step.screen and bytes_lacking(step.screen) and not given.download:
            print(f"skip {step.id}: it needs a download")
        else:
            yield step


def evidence(material, screen, folder, seed):
    """What the window would have on show."""
    if not screen:
        return Evidence({})
    finish(material.prepare(screen, folder))
    paths, text, corpus = material.paths(screen, folder), screen.typed, None
    if screen.source:
        corpus = finish(load_corpus(material.source(screen.source), TextOptions(**screen.options)))
    if screen.tab == "generate" and screen.typed:
        model = open_model([*paths.values()][-1], screen.checkpoint).model
        text += sample_text(model, text, SampleSettings(**{"seed": seed} | screen.sampling))
    sine = finish(fit_sine(SineSettings(draw=seed))) if screen.tab == "sine" else None
    return Evidence(paths, screen, text, corpus, sine)


def measure(lesson, given, seed):
    """Gives the number of faults."""
    runs = {  # with no names, both languages share the runs that they have in common
        key: run.but(name="", settings=run.settings | {"seed": seed})
        for key, run in lesson.runs.items()
    }
    material, faults = Material(lesson.but(runs=runs)), 0
    for step in steps_of(lesson, given):
        seen, facts = evidence(material, step.screen, given.runs or given.home, seed), {}
        for question in step.questions:
            facts |= measure_of(question)(seen) if question.measure else {}
        faults += judge(step, facts, seen.models, given.language)
    return faults


def play(window, lesson, given):
    """Gives the number of faults."""
    from PySide6.QtTest import QTest

    from tests.gui.studying import answer, clipped, facts, set_up

    panel, faults, waited = window.lessons, 0, 0.0
    for step in steps_of(lesson, given):
        panel.go_to(step.id)
        began, used = time.monotonic(), time.process_time()
        set_up(window)
        said = [answer(window, box=box) for box in panel.boxes]
        # On a busy machine, the processor's time is the fairer measure.
        waited += min(time.monotonic() - began, time.process_time() - used)
        if given.pictures:
            QTest.qWait(300)  # until the panel has scrolled to the last answer
            window.grab().save(str(given.pictures / f"{step.id}.png"))
        wrong = [f"clipped: {text}" for text in clipped(window)]
        wrong += [f"not filled in: {text}" for text in said if re.search(r"\{\w+\}", text)]
        wrong += [
            box.verdict.text() for box in panel.boxes if box.verdict.property("role") == "error"
        ]
        wrong += ["the window grew"] * (window.size() != window.screen().size())
        wrong += ["Next is disabled"] * (not panel.next.isEnabled())
        paths = panel.material.paths(step.screen, panel.stage.folder) if step.screen else {}
        faults += judge(step, facts(window), paths, given.language, wrong)
    if waited:
        print(f"{'ok  ' if waited < LONGEST else 'FAIL'} {lesson.id}: {waited:.0f} s of waiting\n")
    return faults + (waited >= LONGEST)


def play_all(given):
    from lmstudio.gui.shell.app import create_application

    application = create_application()
    from lmstudio.gui.shell.window import MainWindow
    from tests.gui.driving import settle
    from tests.gui.studying import open_lessons

    window = MainWindow()
    window.resize(application.primaryScreen().size())
    window.show()
    settle(window)
    stage, faults = open_lessons(window).stage, 0
    scratch = stage.folder
    for lesson in course():
        stage.folder = (given.runs or scratch / lesson.id).absolute()  # each trains all its own
        faults += play(window, lesson, given)
    stage.folder = scratch
    window.close()
    return faults


def main(home):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("lessons", nargs="*", help="ids of lessons or steps; by default all")
    parser.add_argument("--language", choices=["en", "zh"], default="en")
    parser.add_argument("--seeds", type=int, help="with no window, on this many seeds")
    parser.add_argument("--download", action="store_true", help="else such steps are skipped")
    parser.add_argument("--pictures", type=Path, help="a folder for a picture of each step")
    parser.add_argument("--runs", type=Path, help="keep the runs here, and use those that it has")
    given = parser.parse_args(namespace=argparse.Namespace(home=home))
    os.environ.setdefault("LMSTUDIO_HOME", str(home))
    os.environ[VARIABLE] = given.language
    if given.pictures:
        given.pictures.mkdir(parents=True, exist_ok=True)
    if given.seeds:
        faults = sum(measure(each, given, n) for each in course() for n in range(given.seeds))
    else:
        faults = play_all(given)
    return f"{faults} checks failed." if faults else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
