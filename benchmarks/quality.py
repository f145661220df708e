"""How good a model the default recipe makes, beside its peers. Run it on an idle machine:

python -m benchmarks.quality --click sample:stories novel.txt --busy sample:stories \\
    --shakespeare tinyshakespeare.txt --articles encyclopedia.txt --ptb FOLDER
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.apart import apart
from benchmarks.training import words
from lmstudio import load
from lmstudio.base.tasks import finish
from lmstudio.runs.saved import open_model, open_run
from lmstudio.runs.texts import reload_dataset

_CLASSIC_EPOCHS = 6
_WRITTEN = 8000  # tokens
_WORD = re.compile(r"[^\W\d_]+")


def lmstudio(*arguments, **variables):
    """The command's JSON, and as `wall` the seconds from its start to its end."""
    command = [sys.executable, "-m", "lmstudio", *map(str, arguments), "--json"]
    began = time.perf_counter()
    output = subprocess.check_output(command, env=os.environ | variables)
    return json.loads(output) | {"wall": time.perf_counter() - began}


def train(*arguments, **variables):
    result = lmstudio("train", *arguments, "--device", "cpu", **variables)
    name = json.loads((Path(result["run"]) / "run.json").read_text("utf-8"))["name"]
    return result | {"model": name.partition(" on ")[0]}


def show(label, figure, target=""):
    print(f"  {label:<38}{figure:<44}{target and f'target: {target}'}".rstrip(), flush=True)


def under(perplexity, other, name):
    return f"{perplexity:.3f}, {1 - perplexity / other:.1%} under {name}"


def click(text):
    print(f"\n{Path(text).name}: the default click on one core, in float32")
    run = train(text, "--precision", "float32", OMP_NUM_THREADS="1")
    counts, network = min(run["baselines"].values()), run["valid_perplexity"]
    bundled = text.startswith("sample:")
    show(run["model"], under(network, counts, f"{counts:.3f}"), "2%" if bundled else "3%")
    show(f"{run['steps']:,} steps, in all", f"{run['wall']:.0f} s", "60 s" if bundled else "150 s")
    writing(run["run"])
    mixed = lmstudio("mix", run["run"])
    show("mixed", under(mixed["valid_perplexity"], network, "the network"))
    show("mixing", f"{mixed['wall']:.1f} s", "15 s")
    show("the mixture's writing", f"{writing(mixed['run']):,.0f} tokens a second", "1,000")


def writing(path):
    """Shows how real the default writing is, if the text has spaces. Gives its tokens a second."""
    model, run, began = load(path), open_run(Path(path)), time.perf_counter()
    written = model.generate(length=_WRITTEN, seed=0)
    speed = _WRITTEN / (time.perf_counter() - began)
    if written.count(" ") > len(written) / 20:
        dataset = finish(reload_dataset(run.manifest, open_model(Path(path)).model))
        text = "".join(dataset.vocabulary.tokens[each] for each in dataset.train)
        known, own = set(_WORD.findall(text.lower())), _WORD.findall(written.lower())
        real = [word in known for word in own if len(word) >= 5]
        triples = list(zip(own, own[1:], own[2:], strict=False))
        shares = f"{sum(real) / len(real):.1%} and {len(set(triples)) / len(triples):.1%}"
        show("real long words, distinct triples", shares, "93% and 90%")
    return speed


def busy(text):
    print(f"\n{Path(text).name}: the default click alone, and beside a busy program on each core")
    alone = train(text)
    spin = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(spin) for _ in range(os.cpu_count())]
    try:
        beside = train(text)
    finally:
        for other in others:
            other.kill()
    show("steps", f"{alone['steps']:,} and {beside['steps']:,}", "the same")
    figures = f"{alone['valid_perplexity']:.6f} and {beside['valid_perplexity']:.6f}"
    show("perplexity", figures, "within 1%")
    times = f"{alone['wall']:.0f} s and {beside['wall']:.0f} s"
    show("in all", f"{times}, {beside['wall'] / alone['wall']:.1f} times as long", "3 times")


def mixed_run(title, target, *arguments):
    print(f"\n{title}")
    run = train(*arguments)
    mixed, network = lmstudio("mix", run["run"]), run["valid_perplexity"]
    show(
        f"{run['model']}, {run['seconds']:.0f} s",
        f"{network:.3f}, a loss of {run['valid_loss']:.3f}",
    )
    show("mixed", under(mixed["valid_perplexity"], network, "the network"), target)
    show("its loss", f"{mixed['valid_loss']:.3f}")


def penn_treebank(folder, seconds):
    print("\nPenn Treebank: test perplexity in half the time of the classic recipe")
    text, valid, test = paths = [folder / f"ptb.{part}.txt" for part in ("train", "valid", "test")]
    if not seconds:
        dataset, ids = words(paths)
        sizes = len(dataset.vocabulary), 1
        epoch = apart("plain.classic", dataset.train, dataset.valid, ids, *sizes, "cpu")["seconds"]
        show(f"one of its {_CLASSIC_EPOCHS} epochs", f"{epoch:.0f} s")
        seconds = _CLASSIC_EPOCHS * epoch / 2
    options = ("--tokens", "whitespace", "--lines", "--min-freq", 1, "--valid", valid)
    run = train(text, *options, "--seconds", round(seconds))
    show(
        f"{run['model']}, {seconds:.0f} s",
        f"{lmstudio('score', run['run'], test)['perplexity']:.1f}",
    )
    mixed = lmstudio("mix", run["run"])["run"]
    show("mixed", f"{lmstudio('score', mixed, test)['perplexity']:.1f}", "68")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--click", nargs="+", default=[], metavar="TEXT", help="the default run, beside counts")
    add("--busy", metavar="TEXT", help="the default run, alone and beside busy programs")
    add("--shakespeare", metavar="TEXT", help="Tiny Shakespeare, on which nanoGPT has figures")
    add("--articles", metavar="TEXT", help="a text that keeps changing its subject")
    add("--ptb", type=Path, metavar="FOLDER", help="with ptb.train.txt and the other two")
    add("--ptb-seconds", type=float, help="give auto this long, and skip the classic recipe")
    add("--home", help="a folder in which the runs are kept")
    given = parser.parse_args()
    machine = apart("apart.machine", "cpu")
    print(f"{machine['name']}: matrix products reach {machine['float32'] / 1e9:.0f} GFLOP/s")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LMSTUDIO_HOME"] = given.home or folder
        for text in given.click:
            click(text)
        if given.busy:
            busy(given.busy)
        if text := given.shakespeare:
            mixed_run("Tiny Shakespeare in 30 s", "9%", text, "--seconds", 30)
        if text := given.articles:
            mixed_run(f"{Path(text).name}: the default on words", "15%", text, "--tokens", "word")
        if given.ptb:
            penn_treebank(given.ptb, given.ptb_seconds)


if __name__ == "__main__":
    main()
