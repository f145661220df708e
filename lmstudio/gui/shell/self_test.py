"""`lmstudio --self-test` uses the real window as a newcomer would, to show that an install works.

To check one thing more, write a function of the trial and add it to `CHECKS`.
"""

import importlib
import pkgutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import lmstudio
from lmstudio import api
from lmstudio.base.tasks import finish
from lmstudio.export.formats import export
from lmstudio.gui.shell.window import MainWindow
from lmstudio.models.cells.examples import EXAMPLES
from lmstudio.text.corpus import Corpus
from lmstudio.training.settings import TrainSettings

_PATIENCE = 600  # seconds; a virus scanner may read each of torch's files the first time


class Trial:
    def __init__(self, window: MainWindow, folder: Path) -> None:
        self.window, self.workspace, self.folder = window, window.workspace, folder
        self.errors: list[BaseException] = []
        workspace = self.workspace
        for failed in (workspace.jobs.failed, workspace.corpus_failed, workspace.queue.failed):
            failed.connect(self.errors.append)

    def wait(self, until: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        QApplication.processEvents()
        while not (self.errors or until()):
            assert time.monotonic() < deadline, "The window never got there."
            time.sleep(0.005)
            QApplication.processEvents()
        if self.errors:
            raise self.errors[0]

    def settle(self) -> None:
        delays = [timer for timer in self.window.findChildren(QTimer) if timer.isSingleShot()]
        self.wait(lambda: self.workspace.jobs.idle and not any(map(QTimer.isActive, delays)))

    def open(self, name: str, content: bytes | None = None, **options: Any) -> Corpus:
        """A sample, or a file that is first made with this content."""
        if content:
            (self.folder / name).write_bytes(content)
        self.window.open([str(self.folder / name) if content else name])
        self.settle()
        if options:
            self.workspace.change_options(**options)
            self.settle()
        assert self.workspace.corpus
        return self.workspace.corpus

    def train(self, **settings: Any) -> Path:
        self.window.train.setup.set_settings(TrainSettings(**settings))
        self.window.start_training()
        self.settle()
        run = self.window.train.runs.focus
        assert run and run.manifest.status == "finished", "The run did not finish."
        return run.folder.path

    def write(self, prefix: str) -> str:
        """What the chosen model adds."""
        self.window.show_tab("generate")
        tab = self.window.generate
        tab.sampling.form.set_values({"length": 20})
        tab.sampling.form.changed.emit()
        tab.writer.editor.replace(prefix)
        self.settle()
        tab.write()
        self.settle()
        return tab.writer.editor.text.removeprefix(prefix)

    def export(self, name: str, run: Path, page: bool = False) -> None:
        finish(export(self.folder / name, [run], page=page))
        assert (self.folder / name).exists()


def open_the_window(trial: Trial) -> None:
    trial.window.show()
    trial.wait(trial.window.windowHandle().isExposed)
    trial.window.grab()  # draws the start page's pictures


def load_a_sample(trial: Trial) -> None:
    assert len(trial.open("sample:stories").ids) > 10_000


def train_a_few_steps(trial: Trial) -> None:
    assert trial.train(steps=10, hidden=32) == trial.workspace.registry.chosen


def generate(trial: Trial) -> None:
    assert len(trial.write("The ")) >= 20


def chat(trial: Trial) -> None:
    tab = trial.window.generate
    tab.talk()
    tab.chat.say("Who is there?")
    trial.settle()
    assert tab.chat.exchanges[-1].answers[0].reply.text


def train_a_typed_cell(trial: Trial) -> None:
    trial.train(model="cell", cell=EXAMPLES["tied-gates"].text, steps=3, hidden=8)


def export_a_network(trial: Trial) -> None:
    for name in ("a.safetensors", "a.onnx", "a.py", "report.html", "page.html"):
        trial.export(name, trial.workspace.registry.chosen, page=name == "page.html")


def export_counts(trial: Trial) -> None:
    api.train("sample:stories", model="ngram", order=2, out=trial.folder / "counts")
    trial.export("counts.arpa", trial.folder / "counts")


def show_every_tab_and_the_manual(trial: Trial) -> None:
    for key in trial.window.pages:
        trial.window.show_tab(key)
        trial.settle()
    trial.window.show_manual()
    assert trial.window.manual and trial.window.manual.browser.toPlainText()


def read_a_table(trial: Trial) -> None:
    rows = "".join(f"{n},Review number {n} says that the soup was cold.\n" for n in range(30))
    corpus = trial.open("评论.csv", f"id,review\n{rows}".encode())
    assert len(corpus.library.documents) == 30


def cut_japanese_and_chinese_into_words(trial: Trial) -> None:
    """Only the analyser's dictionary can tell that 行き is 行く."""
    for text, word in (("私は毎日学校へ行きます。", "行く"), ("我们在图书馆学习语言。", "图书馆")):
        corpus = trial.open(f"{word}.txt", text.encode() * 30, tokens="word", lemmas=True)
        assert word in corpus.types.tokens


def fine_tune_a_pretrained_model(trial: Trial) -> None:
    """A tiny one that is made here, so that nothing is downloaded."""
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    ids = {token: n for n, token in enumerate(["<|endoftext|>", *ByteLevel.alphabet()])}
    sizes: dict[str, Any] = {"n_embd": 32, "n_layer": 1, "n_head": 1, "vocab_size": len(ids)}
    config = transformers.GPT2Config(bos_token_id=0, eos_token_id=0, **sizes)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder := trial.folder / "tiny")
    transformers.GPT2Tokenizer(ids, []).save_pretrained(folder)
    text, run = "A small text to learn from. " * 80, trial.folder / "tuned"
    tuned = api.train(text=text, start_from=folder, steps=2, out=run)
    assert tuned.generate("A small", length=3, temperature=0).startswith("A small")


def write_with_8_bit_weights(trial: Trial) -> None:
    assert api.load(trial.folder / "tuned").generate("A small", length=3).startswith("A small")


def export_for_llama_cpp_and_transformers(trial: Trial) -> None:
    for name in ("tuned.gguf", "tuned.hf", "tuned.peft"):
        trial.export(name, trial.folder / "tuned")
    assert (trial.folder / "Modelfile").is_file() and api.load(trial.folder / "tuned.hf")


def load_every_module(_: Trial) -> None:
    for module in pkgutil.walk_packages(lmstudio.__path__, "lmstudio."):
        if module.name != "lmstudio.__main__":
            importlib.import_module(module.name)
    for library in ("pypdfium2", "python_calamine"):  # compiled, and loaded late
        importlib.import_module(library)


CHECKS = (
    open_the_window,
    load_a_sample,
    train_a_few_steps,
    generate,
    chat,
    train_a_typed_cell,
    export_a_network,
    export_counts,
    show_every_tab_and_the_manual,
    read_a_table,
    cut_japanese_and_chinese_into_words,
    fine_tune_a_pretrained_model,
    write_with_8_bit_weights,
    export_for_llama_cpp_and_transformers,
    load_every_module,
)


def run_checks(trial: Trial) -> None:
    """Prints each check as it passes, with the seconds since the program started."""
    started = psutil.Process().create_time()
    for check in CHECKS:
        check(trial)
        print(f"{time.time() - started:6.1f} s  {check.__name__.replace('_', ' ')}", flush=True)
