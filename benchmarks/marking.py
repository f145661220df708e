"""Marking a class, from the files to the spreadsheet and the pages.

.venv/bin/python -m benchmarks.marking [STUDENTS] [CORPUS]

Each student hands in the LSTM that the default click makes of the corpus, with its weights
perturbed in place of training. It is ranked on the held-out text, and the perplexity that the
student gives is checked. The target is a minute for sixty.
"""

import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from lmstudio.base.places import bundled
from lmstudio.base.tasks import finish
from lmstudio.classroom.assignment import open_assignment, write_assignment
from lmstudio.classroom.records import Student
from lmstudio.classroom.work import write_work
from lmstudio.inference.model import TextModel
from lmstudio.lessons.answers import Answer
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import OWN, Question, Step, Worksheet
from lmstudio.project.marking import mark_class
from lmstudio.runs.experiment import Experiment, prepare
from lmstudio.runs.saved import open_model
from lmstudio.runs.train import run_experiment
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings

QUESTIONS = (
    Question("pick", "choice", "Which?", choices=("this", "that"), right=1),
    Question("run", "run", "Train a model."),
    Question("own", "number", "Its perplexity?", model=OWN, measure="held_out_perplexity"),
    Question("why", "text", "Why?"),
    Question("plot", "figure", "Its curves."),
)


def hand_in(folder, task, students):
    default = finish(prepare(task.experiment))
    brief = replace(default.plan.settings(), steps=1, device="cpu")
    saved = open_model(finish(run_experiment(replace(task.experiment, settings=brief))).folder.path)
    model, plot = saved.model, bundled("docs/images/train.png").read_bytes()
    answers = {"pick": Answer(choice=1), "own": Answer("5"), "why": Answer("Because. " * 40)}
    for n in range(students):
        noise = np.random.default_rng(n).normal
        weights = {k: w + noise(0, 0.01, w.shape).astype(w.dtype) for k, w in model.weights.items()}
        own = replace(
            saved, model=TextModel(model.architecture, weights, model.tokenizer, model.vocabulary)
        )
        given = answers | {"plot": Answer(figure=plot)}
        write_work(folder / f"{n}.lmwork", Student(f"Student {n}"), task.sheet, given, {"run": own})
    return model.architecture.summary


def main(students=60, corpus="sample:stories"):
    with tempfile.TemporaryDirectory() as name:
        os.environ["LMSTUDIO_HOME"], folder = name, Path(name)
        sheet = Worksheet("lab", "Lab", (Step("all", questions=QUESTIONS),))
        experiment = Experiment(Source.of(corpus), TextOptions(), TrainSettings())
        finish(write_assignment(folder / "lab.lmtask", Material(sheet, experiment)))
        model = hand_in(folder, open_assignment(folder / "lab.lmtask"), int(students))
        outputs = {"out": folder / "marks.csv", "pages": folder / "pages"}
        began, clock = time.process_time(), time.perf_counter()
        found, _ = finish(mark_class([name], Source(), TextOptions(), **outputs))
        spent, took = time.process_time() - began, time.perf_counter() - clock
        assert all(each["rank"] and "file" not in str(each["notes"]) for each in found["students"])
        print(f"{students} students, {model}: {took:.1f} s, {spent:.1f} s of processor time")


if __name__ == "__main__":
    main(*sys.argv[1:])
