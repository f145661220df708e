"""The targets for training, each with its figure. Run from a clone, on an otherwise idle machine:

python -m benchmarks.targets --click novel.txt --race novel.txt --wait large.txt --ptb FOLDER \\
    --transformer tinyshakespeare.txt --speed novel.txt
"""

import argparse
import io
import json
import math
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from benchmarks.apart import apart
from benchmarks.training import CHARACTER_MODEL, Bench, characters, words

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "f615ba4"
_CLASSIC_EPOCHS = 6
_NANOGPT_ON_CPU = 1.886  # its loss on Tiny Shakespeare with its own settings for a processor


class Side:
    """A version of the app, run by its command line."""

    def __init__(self, code, scratch):
        self._code, self._scratch = code, scratch

    def __call__(self, *words, **variables):
        """Its JSON, and as `wall` the seconds from the command to its end."""
        own = {"PYTHONPATH": str(self._code), "LMSTUDIO_HOME": str(self._scratch / "home")}
        command = [sys.executable, "-m", "lmstudio", *map(str, words), "--json"]
        began = time.perf_counter()
        output = subprocess.check_output(command, cwd=self._code, env=os.environ | own | variables)
        return json.loads(output) | {"wall": time.perf_counter() - began}

    def train(self, *words, **variables):
        result = self("train", *words, "--device", "cpu", **variables)
        name = json.loads((Path(result["run"]) / "run.json").read_text("utf-8"))["name"]
        return result | {"model": name.partition(" on ")[0]}


def released(scratch):
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / RELEASE, filter="data")
    return Side(scratch / RELEASE, scratch)


def show(label, figure, holds=None):
    verdict = {None: "", True: "  holds", False: "  MISSED"}[holds]
    print(f"  {label:<34}{figure}{verdict}", flush=True)


def click(ours, text):
    print(f"\n{Path(text).name}: the default click on one core, in float32")
    run = ours.train(text, "--precision", "float32", OMP_NUM_THREADS="1")
    counts, found = min(run["baselines"].values()), run["valid_perplexity"]
    logographic = run["baselines"]["uniform"] > 1000  # Chinese or Japanese, which may be 2% behind
    show(
        f"{run['model']}, {run['seconds']:.0f} s",
        f"perplexity {found:.3f}, Kneser-Ney {counts:.3f}, {run['wall']:.0f} s in all",
        found < counts * (1.02 if logographic else 1) and run["wall"] <= 120,
    )
    mixed = ours("mix", run["run"])
    gain = 1 - mixed["valid_perplexity"] / min(found, counts)
    show(
        f"mixed, at a weight of {mixed['weight']:.2f}",
        f"perplexity {mixed['valid_perplexity']:.3f}, {gain:.1%} under the better part",
        gain >= 0.07 if logographic else None,
    )


def race(ours, release, text):
    print(f"\n{Path(text).name}: held-out loss beside {RELEASE}")
    old = release.train(text, "--seconds", 60)
    show(f"{RELEASE}, {old['model']}, 60 s", f"{old['valid_loss']:.4f}, {old['wall']:.0f} s in all")
    for seconds in (40, 30):
        new = ours.train(text, "--seconds", seconds)
        figure = f"{new['valid_loss']:.4f}, {new['wall']:.0f} s in all"
        show(f"{new['model']}, {seconds} s", figure, new["valid_loss"] <= old["valid_loss"])


def transformer(ours, release, text):
    print(f"\n{Path(text).name}: the transformer's held-out loss")
    short = ours.train(text, "--model", "transformer", "--seconds", 30)
    loss = short["valid_loss"]
    show(f"{short['model']}, 30 s", f"{loss:.4f}", loss < _NANOGPT_ON_CPU)
    old = release.train(text, "--seconds", 180)
    show(f"{RELEASE}, {old['model']}, 180 s", f"{old['valid_loss']:.4f}")
    new = ours.train(text, "--model", "transformer", "--seconds", 180)
    gap = new["valid_loss"] - old["valid_loss"]
    show(f"{new['model']}, 180 s", f"{new['valid_loss']:.4f}, {gap:.3f} behind", gap <= 0.08)


def wait(ours, text):
    print(f"\n{Path(text).name}, {Path(text).stat().st_size / 1e6:.1f} MB: a budget of 40 s")
    wall = ours.train(text, "--seconds", 40)["wall"]
    show("from the command to its end", f"{wall:.1f} s", wall <= 50)


def penn_treebank(ours, folder, seconds):
    print("\nPenn Treebank: test perplexity in half the time of the classic recipe")
    train, valid, test = paths = [folder / f"ptb.{part}.txt" for part in ("train", "valid", "test")]
    if not seconds:
        dataset, ids = words(paths)
        size = len(dataset.vocabulary)
        old = apart(
            "plain.classic", dataset.train, dataset.valid, ids, size, _CLASSIC_EPOCHS, "cpu"
        )
        show(f"classic, {old['seconds']:.0f} s", f"{math.exp(old['loss']):.1f}")
        seconds = old["seconds"] / 2
    options = ("--tokens", "whitespace", "--lines", "--min-freq", 1, "--valid", valid)
    run = ours.train(train, *options, "--seconds", round(seconds))
    alone = ours("score", run["run"], test)["perplexity"]
    show(f"{run['model']}, {seconds:.0f} s", f"{alone:.1f}", alone <= 78.4)
    mixed = ours("score", ours("mix", run["run"])["run"], test)["perplexity"]
    show("mixed with counts", f"{mixed:.1f}", mixed <= 74)


def speed(text, rounds):
    bench = Bench(argparse.Namespace(device="cpu", rounds=rounds))
    recipe = CHARACTER_MODEL | {"model": "lstm"}
    ratio = bench.training_speed("LSTM of 256", characters(text), recipe, "auto")
    show("beside plain PyTorch", f"{ratio:.2f} times", ratio >= 1.3)


def main():
    def place(given):
        return given if given.startswith("sample:") else Path(given).absolute()

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add, texts = parser.add_argument, {"nargs": "+", "default": [], "type": place}
    add("--click", **texts, metavar="TEXT", help="the default run and its mixture, beside counts")
    add("--race", **texts, metavar="TEXT", help=f"40 and 30 seconds beside 60 of {RELEASE}")
    add("--transformer", type=place, metavar="TEXT", help="Tiny Shakespeare, for 30 and 180 s")
    add("--wait", **texts, metavar="TEXT", help="the whole time of a 40-second run")
    add("--ptb", type=place, metavar="FOLDER", help="with ptb.train.txt and the other two")
    add("--ptb-seconds", type=float, help="give auto this long, and skip the classic recipe")
    add("--speed", metavar="TEXT", help="tokens per second of a character LSTM")
    add("--rounds", type=int, default=3, help="how often to repeat that comparison")
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        ours = Side(ROOT, Path(folder))
        for text in given.click:
            click(ours, text)
        release = released(Path(folder)) if given.race or given.transformer else None
        for text in given.race:
            race(ours, release, text)
        if given.transformer:
            transformer(ours, release, given.transformer)
        for text in given.wait:
            wait(ours, text)
        if given.ptb:
            penn_treebank(ours, given.ptb, given.ptb_seconds)
    if given.speed:
        speed(given.speed, given.rounds)


if __name__ == "__main__":
    main()
