"""Pretrained models: writing beside transformers' own `generate`, fine-tuning, and typing.

python -m benchmarks.pretrained writing [OWNER/NAME...]
python -m benchmarks.pretrained chatting [OWNER/NAME]
python -m benchmarks.pretrained tuning tinyshakespeare.txt
xvfb-run python -m benchmarks.pretrained typing
"""

import itertools
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import lmstudio
from benchmarks.apart import apart, peak_memory
from lmstudio.base.hub import Published
from lmstudio.base.places import bundled

SMALLEST = "distilbert/distilgpt2"
PREFIX, TOKENS = "The Time Traveller was expounding a", 64


def writing(*names):
    for name in names or (SMALLEST, "HuggingFaceTB/SmolLM2-135M"):
        found = apart("pretrained.write", name)
        print(
            f"{name}\n  8 bits: ready in {found['build']:.1f} s and {found['added'] / 1e6:.0f} MB, "
            f"{found['peak'] / 1e9:.2f} GB at most; {found['moved']:.1%} of the probability moves"
        )
        for way, (wall, processor) in found["speeds"].items():
            print(
                f"  {way}: {wall:.1f} tokens/s, {wall / found['speeds']['transformers'][0]:.1f}× "
                f"({processor:.1f} by processor time)"
            )


def write(name):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from lmstudio.inference.sampling import SampleSettings, draw

    ours, memory = lmstudio.load(f"hf:{name}"), psutil.Process().memory_info
    ours.next_tokens()
    before, began = memory().rss, time.perf_counter()
    ours.generate("A", length=1)
    found = {"build": time.perf_counter() - began, "added": memory().rss - before}
    found["peak"], model, folder = peak_memory(), ours._saved.model, Published(name).folder()
    plain = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    inputs = AutoTokenizer.from_pretrained(folder)(PREFIX, return_tensors="pt")

    def speed(way):
        began, spent, count = time.perf_counter(), time.process_time(), TOKENS
        if way == "transformers":
            plain.generate(**inputs, min_new_tokens=TOKENS, max_new_tokens=TOKENS, do_sample=True)
        else:
            settings = SampleSettings(seed=1, temperature=0.8 * (way == "sampled"))
            tokens = draw(model, model.encode(PREFIX).astype(int), PREFIX, settings)
            count = len(list(itertools.islice(tokens, TOKENS)))
        return count / (time.perf_counter() - began), count / (time.process_time() - spent)

    ids = model.encode(bundled("data/stories/low-water-at-five.txt").read_text("utf-8"))[:128]
    with torch.no_grad():
        exact = plain(torch.tensor(ids.astype(int))[None]).logits[0].softmax(-1).numpy()
    stream = model.core.quick_stream(ids[:1].astype(int))
    quick = np.exp([next(stream), *map(stream.send, ids[1:])])
    speeds = {way: speed(way) for way in ("transformers", "greedy", "sampled")}
    return found | {"moved": np.abs(quick - exact).sum(-1).mean() / 2, "speeds": speeds}


def chatting(name="HuggingFaceTB/SmolLM2-135M-Instruct", length=48):
    """Ten turns, sampled. Only the first should have to wait for anything but its own message."""
    from lmstudio.inference.chat import prompt_for, reply
    from lmstudio.inference.sampling import SampleSettings
    from lmstudio.text.conversation import Turn

    model, turns = lmstudio.load(f"hf:{name}")._saved.model, []
    settings = SampleSettings(length=int(length), seed=1)
    topics = ["tea", "rivers", "owls", "bread", "Rome", "rain", "chess", "bees", "salt", "Mars"]
    for number, topic in enumerate(topics, 1):
        turns.append(Turn("user", f"Now tell me something interesting about {topic}."))
        began, spent = time.perf_counter(), time.process_time()
        pieces = (each for each in reply(model, turns, settings) if isinstance(each, str))
        first = next(pieces, "")
        waited, spent = time.perf_counter() - began, time.process_time() - spent
        if number in (1, 2, 10):
            read = len(prompt_for(model, turns, settings.length)[0].tokens)
            print(
                f"Turn {number}, after {read} tokens: the first token in {waited:.2f} s "
                f"({spent:.2f} s of processor time)"
            )
        turns.append(Turn("assistant", first + "".join(pieces)))


def tuning(text):
    with tempfile.TemporaryDirectory() as folder:
        found = apart("pretrained.tune", text, f"{folder}/run")
        size = sum(path.stat().st_size for path in Path(folder, "run").iterdir())
        before = apart("pretrained.untuned", f"{folder}/run")["loss"]
    after = found["valid_loss"]
    print(
        f"Loss on {found['valid_tokens']:,} held-out tokens: {before:.3f} to {after:.3f} "
        f"({1 - after / before:.1%}) in {found['steps']} steps; {found['wall']:.0f} s in all, "
        f"{found['memory'] / 1e9:.2f} GB of memory, a run of {size / 1e6:.0f} MB"
    )


def tune(text, out):
    began = time.perf_counter()
    run = lmstudio.train(text, start_from=f"hf:{SMALLEST}", seconds=60, device="cpu", out=out)
    return run.result | {"wall": time.perf_counter() - began}


def untuned(run):
    from lmstudio.base.tasks import finish
    from lmstudio.inference.scoring import score_ids
    from lmstudio.runs.saved import open_model
    from lmstudio.runs.texts import training_text

    held_out = finish(training_text(open_model(Path(run)))).valid
    nats, _ = finish(score_ids(open_model(Path(f"hf:{SMALLEST}")).model, held_out))
    return {"loss": nats / len(held_out)}


def typing():
    """A key every 120 ms after 1,500 characters. A stall is a gap in handling events."""
    os.environ["LMSTUDIO_HOME"] = tempfile.mkdtemp()
    from lmstudio.gui.shell.app import create_application

    application = create_application()
    from PySide6.QtTest import QTest

    from lmstudio.gui.shell.window import MainWindow
    from tests.gui.driving import settle

    window, gaps = MainWindow(), []
    window.show()
    settle(window)
    writer, jobs = window.generate.writer, window.workspace.jobs

    def watch(going_on):
        began = last = time.perf_counter()
        while going_on(last - began):
            application.processEvents()
            time.sleep(0.002)
            gaps.append(-last + (last := time.perf_counter()))
        return last - began

    window.open([f"hf:{SMALLEST}"])
    took = watch(lambda _: not jobs.idle)
    print(f"Loading: {took:.1f} s, longest stall {1000 * max(gaps):.0f} ms")
    writer.editor.replace(window.workspace.corpus.blocks[0].text[:1500])
    settle(window)
    gaps.clear()
    for letter in " and then the old woman went home":
        began = time.perf_counter()
        QTest.keyClicks(writer.editor, letter)
        gaps.append(time.perf_counter() - began)
        watch(lambda spent: spent < 0.12)
    stall, waits = max(gaps), []
    for letter in "ward":
        settle(window)
        QTest.keyClicks(writer.editor, letter)
        waits.append(watch(lambda _: writer.annotated.text != writer.editor.text))
    print(
        f"Typing: longest stall {1000 * stall:.0f} ms, bars after a median "
        f"{1000 * statistics.median(waits):.0f} ms"
    )
    writer.editor.replace(PREFIX)
    window.generate.sampling.form.set_values({"length": TOKENS, "seed": 1})
    window.generate.sampling.form.changed.emit()
    settle(window)
    for attempt in ("first", "second"):  # the first also makes the 8-bit weights
        gaps.clear()
        writer.rewrite()
        took = watch(lambda _: writer.writing)
        print(f"The {attempt} sample: {took:.1f} s, longest stall {1000 * max(gaps):.0f} ms")
    window.close()


if __name__ == "__main__":
    measures = {"writing": writing, "chatting": chatting, "tuning": tuning, "typing": typing}
    measures[sys.argv[1]](*sys.argv[2:])
