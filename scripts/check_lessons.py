"""Play every lesson in full in the real window, and check that the point of each step shows.

    xvfb-run -s "-screen 0 1280x720x24" .venv/bin/python scripts/check_lessons.py [LESSON...]

It takes a few minutes, so the tests leave it out. A step that needs a download is skipped unless
`--download` is given or its file is here already.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

LONGEST = 180  # seconds for a lesson

# What each step claims, in terms of the facts that it measures. `app` is the window.
POINTS = {
    "sine.one_step": lambda f: f.noise < f.error < 1.3 * f.noise,
    "sine.unaided": lambda f: f.error > 2.5 * f.one_step,
    "sine.horizons": lambda f: f.times > 2,
    "tokens.characters": lambda f: f.vocabulary < 100,
    "tokens.words": lambda f: f.vocabulary > 2000,
    "tokens.pruning": lambda f: f.coverage > 75 and f.vocabulary < f.distinct / 3,
    "tokens.book": lambda f: (f.tokens, f.vocabulary) == (170_580, 28),
    "zipf.law": lambda f: 0.8 < f.alpha < 1.2 and f.share > 20,
    "zipf.sparsity": lambda f: f.seen < f.possible / 100_000 and f.once > 80,
    "smoothing.chain_rule": lambda f: f.wrong > 1.3 * f.right,
    "smoothing.none": lambda f: f.zeros and math.isinf(f.wrong) and f.right < 10,
    "smoothing.too_much": lambda f: f.right > 0.7 * f.vocabulary and f.wrong < 1.05 * f.right,
    "perplexity.surprise": lambda f: f.most > 2 and f.least < 0.1,
    "perplexity.mean": lambda f: math.isclose(f.perplexity, math.exp(f.entropy)),
    "perplexity.cases": lambda f: f.best == 1 < f.model < f.uniform < f.worst == math.inf,
    "errors.horizon": lambda f: f.fourth < f.first / 2,
    "errors.chain": lambda f: abs(f.far - f.overall) < 0.1 and f.near < 1,
    "state.train": lambda f: f.network < f.trigram < f.uniform,
    "state.unrolled": lambda f: f.weights < f.table / 1e6,
    "state.window": lambda f: f.window > 1.05 * f.recurrent,
    "product.two": lambda f: abs(f.input + f.state - f.sum) < 0.015 and f.input and f.state,
    "product.one": lambda f: f.gap < 1e-5,
    "batches.cutting": lambda f: 0 < f.tokens - 12 * f.batches <= 12,
    "batches.sampling": lambda f: f.random > 1.05 * f.sequential,
    "by_heart.train": lambda f: f.trained < 1.2 and f.last > 3 * f.best,
    "by_heart.recite": lambda f: f.copied > 60,
    "by_heart.random": lambda f: f.random > f.sequential + 0.2,
    "exploding.clipping": lambda f: f.unclipped > 2 * f.clipped,
    "exploding.norm": lambda f: f.unclipped > 3 * f.clipped,
    "vanishing.cells": lambda f: max(f.gru, f.lstm) < min(f.tanh, f.relu),
    "vanishing.distance": lambda f: min(f.tanh, f.relu) > max(f.gru, f.lstm) + 2,
    "vanishing.recall": lambda f: f.gru < 1.14 < 1.2 < f.tanh,
    "vanishing.test": lambda f: f.gru == 8 and f.tanh <= 4,  # 1 to 4 over five seeds
    "code.recurrent": lambda f: script_agrees(f.app, "tanh"),
    "code.window": lambda f: script_agrees(f.app, "window"),
    "code.transformer": lambda f: script_agrees(f.app, "transformer"),
    "sentence.counts": lambda f: 100 < f.trigram < 250,
    "sentence.rnn": lambda f: f.tanh < f.trigram,
    "sentence.gates": lambda f: f.lstm < f.tanh,
    "sentence.attention": lambda f: 0 < f.itself < f.others,
    "sentence.transformer": lambda f: 0.85 < f.transformer / f.lstm < 1.15,
    "sentence.pretrained": lambda f: f.pretrained < 0.7 * f.transformer,
}


def script_agrees(window, key):
    """Whether the run's script, run by itself, ends within 10% of the run."""
    from lmstudio.api import export_run
    from lmstudio.runs.saved import open_run

    panel, out = window.lessons, Path(os.environ["LMSTUDIO_HOME"], f"{key}.py")
    run = panel.material.paths(panel.step.screen, panel.stage.folder)[key]
    export_run(run, out=out)
    printed = subprocess.run([sys.executable, out], capture_output=True, text=True, check=True)
    theirs = float(re.findall(r"perplexity (\S+)", printed.stdout)[0])
    ours = open_run(run).summary()["valid_perplexity"]
    print(f"       the script ends at {theirs:.2f}, and the run at {ours:.2f}")
    return math.isclose(theirs, ours, rel_tol=0.1)


def play(window, lesson, given):
    """Gives the number of faults."""
    from lmstudio.lessons.downloads import bytes_lacking
    from tests.gui.studying import answer, clipped, facts, set_up

    faults, waited, size = 0, 0.0, window.screen().size()
    for step in lesson.steps:
        window.lessons.go_to(step.id)
        if step.screen and bytes_lacking(step.screen) and not given.download:
            print(f"skip {step.id}: it needs a download")
            continue
        began, used = time.monotonic(), time.process_time()
        set_up(window)
        said = " ".join(answer(window, box=box) for box in window.lessons.boxes)
        # On a busy machine, the processor's time is the fairer measure.
        waited += min(time.monotonic() - began, time.process_time() - used)
        if given.pictures:
            window.grab().save(str(given.pictures / f"{step.id}.png"))
        shows = POINTS[step.id](SimpleNamespace(app=window, **facts(window)))
        cramped = clipped(window) + ["the window grew"] * (window.size() != size)
        print(f"{'ok  ' if shows and not cramped else 'FAIL'} {step.id}: {said}", *cramped)
        faults += not shows or bool(cramped)
    print(f"{'ok  ' if waited < LONGEST else 'FAIL'} {lesson.id}: {waited:.0f} s of waiting\n")
    return faults + (waited >= LONGEST)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("lessons", nargs="*", help="their ids; by default all")
    parser.add_argument("--download", action="store_true")
    parser.add_argument("--pictures", type=Path, help="a folder for a picture of each step")
    parser.add_argument("--runs", type=Path, help="keep the runs here, and use those that it has")
    given = parser.parse_args()

    from lmstudio.gui.shell.app import create_application

    application = create_application()
    from lmstudio.gui.shell.window import MainWindow
    from lmstudio.lessons.course import course
    from tests.gui.driving import settle
    from tests.gui.studying import open_lessons

    window = MainWindow()
    window.resize(application.primaryScreen().size())
    window.show()
    settle(window)
    stage, faults = open_lessons(window).stage, 0
    scratch = stage.folder
    for lesson in course():
        if lesson.id in given.lessons or not given.lessons:
            stage.folder = (given.runs or scratch / lesson.id).absolute()  # each trains all its own
            faults += play(window, lesson, given)
    stage.folder = scratch
    window.close()
    return f"{faults} checks failed." if faults else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.setdefault("LMSTUDIO_HOME", home)
        sys.exit(main())
