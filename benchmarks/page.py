"""The exported web page: its size, its speed in node, and whether it writes the app's greedy text.

python -m benchmarks.page [RUN...]     by default the bundled models
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from lmstudio.base.places import bundled
from lmstudio.base.tasks import finish
from lmstudio.export.web_page import web_page
from lmstudio.inference.sampling import SampleSettings, sample_text
from lmstudio.runs.saved import open_model

RUNNER = Path(__file__).parents[1] / "tests" / "export" / "run_pages.js"
PREFIXES, LENGTH = 10, 200


def measure(path, folder):
    model = open_model(path).model
    (page := Path(folder) / "page.html").write_text(finish(web_page(model, "")), "utf-8")
    prefixes = [sample_text(model, "", SampleSettings(length=20, seed=n)) for n in range(PREFIXES)]
    job = json.dumps([[str(page), prefixes, LENGTH]]).encode()
    [found] = json.loads(subprocess.check_output(["node", RUNNER], input=job))
    greedy = SampleSettings(temperature=0, length=LENGTH)
    same = sum(
        each["text"] == sample_text(model, prefix, greedy)
        for prefix, each in zip(prefixes, found, strict=True)
    )
    speed = PREFIXES * LENGTH / sum(each["seconds"] for each in found)
    print(
        f"{path.name}: {model.architecture.summary}, {model.size:,} weights; "
        f"{page.stat().st_size / 1e6:.2f} MB (under 4); {speed:,.0f} tokens a second (200); "
        f"the app's greedy text after {same} of {PREFIXES} prefixes"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for run in list(map(Path, sys.argv[1:])) or sorted(bundled("data").glob("*.safetensors")):
            measure(run, scratch)
