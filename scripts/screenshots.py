"""Drive the real window through every view and save a picture of each.

    xvfb-run -s "-screen 0 1920x1080x24" .venv/bin/python scripts/screenshots.py

With no arguments it remakes the manual's pictures, and with LMSTUDIO_LANGUAGE=zh the Chinese ones.
`--all` keeps every view, for a look at another size, theme or corpus.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import Qt

from lmstudio.base.language import language
from lmstudio.gui.shell.app import create_application
from lmstudio.gui.shell.window import MainWindow
from lmstudio.gui.theme import theme
from lmstudio.training.settings import TrainSettings

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
IN_THE_TOUR = {"start", "corpus", "zipf", "train", "write", "sentences", "step"}
IN_THE_MANUAL = {"en": {*IN_THE_TOUR, "trends"}, "zh": IN_THE_TOUR}
PREFIXES = {"en": "The old woman ", "zh": "第二天早上，"}


class Tour:
    def __init__(self, application, given):
        self.application, self.given = application, given
        self.window = MainWindow(given.corpus)
        self.window.setGeometry(0, 0, *map(int, given.size.split("x")))
        self.window.show()
        self.workspace = self.window.workspace

    def wait(self, seconds=0.0, until=lambda: True):
        end = time.monotonic() + seconds
        while time.monotonic() < end or not until():
            self.application.processEvents()
            time.sleep(0.01)

    def settle(self):
        self.wait(0.45, lambda: self.workspace.jobs.idle)
        self.wait(0.1, lambda: self.workspace.jobs.idle)

    def shoot(self, name, settle=True):
        wanted = self.given.all or name in IN_THE_MANUAL[language()]
        for mode in self.given.themes if wanted else ():
            theme().choose(mode)
            self.settle() if settle else self.wait(0.1)
            suffix = f"-{mode}" * (len(self.given.themes) > 1)
            suffix += f".{language()}" * (language() != "en")
            self.window.grab().save(str(self.given.out / f"{name}{suffix}.png"))

    def each_view(self, switch, names):
        offered = filter(switch.bar.isTabVisible, range(switch.bar.count()))
        for index, name in zip(offered, names, strict=False):
            switch.bar.setCurrentIndex(index)
            self.shoot(name)
        switch.bar.setCurrentIndex(0)

    def each_grouped_view(self, switch):
        for key in switch.offered:
            switch.restore(key)
            self.shoot(key)
        switch.restore(switch.offered[0])

    def train(self, **settings):
        self.window.train.setup.set_settings(TrainSettings(**settings))
        self.window.start_training()

    def explore(self):
        tab = self.window.vocabulary
        self.window.show_tab("vocabulary")
        self.shoot("zipf")
        tab.stop_words.tick.click()
        tab.state.set(kept=("letter*",), segments=20)
        tab.state.select("river*|water")
        tab.show_view("collocates")
        tab.show_view("by_segment")
        self.settle()
        tab.collocates.table.selectRow(0)
        self.shoot("trends")
        for key in tab.views if self.given.all else ():
            tab.show_view(key)
            self.shoot(f"vocabulary-{key}")

    def run(self):
        window, registry = self.window, self.workspace.registry
        self.settle()
        window.show_welcome()
        self.shoot("start")
        window.show_tab("corpus")
        self.shoot("corpus")
        self.explore()
        window.show_tab("train")
        self.shoot("untrained")
        for order, smoothing in ((2, "laplace"), (6, "kneser-ney")):
            self.train(model="ngram", order=order, smoothing=smoothing)
            self.settle()
        self.train(seconds=self.given.seconds)
        self.wait((self.given.seconds or 20) * 0.6)
        self.shoot("training", settle=False)
        self.settle()
        self.each_view(window.train.pictures, ["train", "batches"])
        network, _, bigram = list(registry.runs)

        window.show_tab("generate")
        generate = window.generate
        generate.sampling.form.set_values({"temperature": 0.6, "length": 520, "seed": 3})
        generate.sampling.pace_choice.choose(5000)
        generate.sampling.coloured.setChecked(True)
        generate.writer.editor.replace(self.given.prefix or PREFIXES[language()])
        generate.write()
        self.each_view(generate.views, ["write", "chat", "side-by-side", "likeliest", "replay"])

        window.show_tab("evaluate")
        for row in range(window.evaluate.others.count()):
            window.evaluate.others.item(row).setCheckState(Qt.CheckState.Checked)
        self.each_grouped_view(window.evaluate.views)
        registry.choose(bigram)
        window.evaluate.sentences.details.bar.setCurrentIndex(1)
        window.evaluate.sentences.chain.selectRow(5)
        self.shoot("working")
        window.evaluate.views.reveal(window.evaluate.chain)
        self.shoot("bigram-chain")

        window.show_tab("inspect")
        self.shoot("no-inside")
        registry.choose(network)
        self.settle()
        window.inspect.search.toggle.setChecked(True)
        window.inspect.finder.search()
        self.each_grouped_view(window.inspect.views)
        size = window.size()
        window.presenter.toggle()
        window.resize(size)  # without a window manager, nothing else would
        self.shoot("presentation")
        window.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--out", type=Path, default=IMAGES)
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--themes", nargs="+", default=["light"])
    parser.add_argument("--seconds", type=float, help="in place of the default budget")
    parser.add_argument("--prefix")
    parser.add_argument("--all", action="store_true")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["LMSTUDIO_HOME"] = home
        Tour(create_application(), given).run()


if __name__ == "__main__":
    main()
