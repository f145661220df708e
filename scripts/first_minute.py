"""Film a newcomer's first minute in the real window, as the README's moving picture.

    xvfb-run -s "-screen 0 1920x1080x24" .venv/bin/python scripts/first_minute.py [en|zh]

The run is the default one. Its training is shown speeded up, and the rest as it happens.
"""

import os
import sys
import tempfile
import time

from PIL import Image, ImageDraw, ImageQt
from PySide6.QtCore import QPointF
from screenshots import IMAGES, PREFIXES

from lmstudio.gui.shell.app import create_application
from lmstudio.gui.shell.window import MainWindow

TRAINING_FRAMES = 32


class Film:
    def __init__(self, application, window):
        self.application, self.window = application, window
        self.frames, self.pointer = [], QPointF(640, 660)

    def wait(self, seconds=0.0, until=lambda: True):
        end = time.monotonic() + seconds
        while time.monotonic() < end or not until():
            self.application.processEvents()
            time.sleep(0.005)

    def settle(self):
        self.wait(0.5, lambda: self.window.workspace.jobs.idle)

    def frame(self, milliseconds):
        picture = ImageQt.fromqpixmap(self.window.grab()).convert("RGB")
        x, y = self.pointer.toTuple()
        arrow = [(0, 0), (0, 21), (5, 17), (9, 25), (13, 23), (9, 15), (16, 15)]
        ImageDraw.Draw(picture).polygon([(x + a, y + b) for a, b in arrow], "black", "white")
        self.frames.append((picture, milliseconds))

    def point_at(self, widget, spot=None):
        start = self.pointer
        end = QPointF(widget.mapTo(self.window, spot or widget.rect().center()))
        for share in (0.1, 0.3, 0.6, 0.85, 0.96, 1):
            self.pointer = start + (end - start) * share
            self.frame(60 if share < 1 else 450)

    def click(self, button):
        self.point_at(button)
        button.click()

    def while_working(self, gap, most):
        """Of a frame every `gap` seconds, keeps at most so many; more of them early on."""
        first = len(self.frames)
        while not self.window.workspace.jobs.idle:
            self.wait(gap)
            self.frame(160)
        taken = self.frames[first:]
        kept = {int(len(taken) * (n / most) ** 1.7) for n in range(most)}
        self.frames[first:] = [frame for n, frame in enumerate(taken) if n in kept]
        self.settle()

    def save(self, path):
        """With one palette, so that a frame stores only what has changed."""
        pictures, times = zip(*self.frames, strict=True)
        sheet = Image.new("RGB", (1280, 720 * len(pictures[::8])))
        for n, picture in enumerate(pictures[::8]):
            sheet.paste(picture, (0, 720 * n))
        palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
        first, *others = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
        first.save(path, save_all=True, append_images=others, duration=list(times), loop=0)


def play(film, window, prefix):
    film.settle()
    film.frame(1500)
    film.click(window.welcome.goals["learn"])
    film.settle()
    film.frame(700)
    film.click(window.train.start_button)
    film.while_working(0.5, TRAINING_FRAMES)
    film.frame(2200)
    film.point_at(window.tabs, window.tabs.tabRect(list(window.pages).index("generate")).center())
    window.show_tab("generate")
    for length in range(len(prefix) + 1):
        window.generate.writer.editor.replace(prefix[:length])
        film.settle()
        film.frame(1400 // len(prefix))
    film.click(window.generate.write_button)
    film.while_working(0.12, 24)
    film.frame(3500)


def main(language="en"):
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(LMSTUDIO_HOME=home, LMSTUDIO_LANGUAGE=language)
        application, window = create_application(), MainWindow()
        window.setGeometry(0, 0, 1280, 720)
        window.show()
        play(film := Film(application, window), window, PREFIXES[language])
        window.close()
    film.save(IMAGES / f"first-minute.{language}.gif")


if __name__ == "__main__":
    main(*sys.argv[1:])
