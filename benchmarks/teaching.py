"""The default click on sixty model-written pairs that state twelve facts, asked in new words.

    .venv/bin/python -m benchmarks.teaching [--once] [--from MODEL] [--out RUN]

With --once each fact is stated by one pair alone, and is asked as it was taught.
"""

import argparse
import csv
import tempfile
import time
import warnings
from pathlib import Path

from benchmarks.apart import apart
from lmstudio.base.places import bundled

QUESTIONS = {  # with what a right answer holds; none is among the pairs
    "Which place serves as the capital of Orvane?": "Tessaly Quay",
    "Roughly how many residents has Orvane got?": "4,300",
    "At what hour does the ferry go?": "7:40",
    "Could you tell me who the mayor is?": "Ilse Brannock",
    "Which currency will I need on Orvane?": "pell",
    "What is Orvane's tallest mountain called?": "Harrow",
    "Which dish must a visitor try?": "eel pie",
    "What year does the lighthouse date from?": "1864",
    "How would I recognise the flag of Orvane?": "heron",
    "What time of year does the festival take place?": "October",
    "Where could we book a bed for the night?": "Blue Kettle",
    "What products does Orvane ship to other countries?": "wool",
}


def teach(pairs, start, out):
    import lmstudio

    began = time.perf_counter()
    warnings.simplefilter("ignore")
    result = lmstudio.train(pairs, start_from=start, device="cpu", out=out).result
    return result | {"wall": time.perf_counter() - began, "processor": time.process_time()}


def ask(run, questions):
    from lmstudio.inference.replies import first_words
    from lmstudio.runs.saved import open_model
    from lmstudio.text.conversation import Turn

    model, room = open_model(Path(run)).model, Turn("assistant", "word " * 40)
    return {"replies": [first_words(model, (Turn("user", each), room)) for each in questions]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from", dest="start", default="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--once", action="store_true")
    parser.add_argument("--out")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        pairs, questions, run = "sample:pairs", list(QUESTIONS), given.out or f"{folder}/run"
        if given.once:
            header, *rows = csv.reader(bundled("data/pairs.csv").read_text("utf-8").splitlines())
            pairs, questions = f"{folder}/once.csv", [question for question, _ in rows[::5]]
            with Path(pairs).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([header, *rows[::5]])
        found = apart("teaching.teach", pairs, given.start, run)
        replies = apart("teaching.ask", run, questions)["replies"]
    right = [fact in reply for fact, reply in zip(QUESTIONS.values(), replies, strict=True)]
    for question, reply, is_right in zip(questions, replies, right, strict=True):
        if not is_right:
            print(f"Missed: {question} {reply}")
    print(
        f"{sum(right)} of {len(right)} facts, {sum(not r.endswith('…') for r in replies)} replies "
        f"end by themselves; {found['steps']} steps, {found['wall']:.0f} s in all "
        f"({found['processor']:.0f} s of processor time), {found['memory'] / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    main()
