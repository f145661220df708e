"""The commands and their flags. Flags for settings are made from the settings' declarations."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

import lmstudio
from lmstudio.base.errors import StudioError
from lmstudio.base.places import user_path
from lmstudio.base.settings import Setting, Settings, describe
from lmstudio.inference.sampling import SampleSettings
from lmstudio.models.cells.file import read_equations
from lmstudio.stats.options import ATTRIBUTING, StatsOptions
from lmstudio.text.dictionary import tidied
from lmstudio.text.dictionary_file import read_dictionary
from lmstudio.text.options import LINE_FLAGS, PAIRING, SELECTING, TextOptions
from lmstudio.text.reading.fields.about import read_about
from lmstudio.text.reading.sources import Source, printable
from lmstudio.training.settings import TrainSettings

_COMMANDS = {
    "stats": "Count a corpus, look words up in it, and compare its texts.",
    "attribute": "Say who wrote a text, and how often that method is right.",
    "train": "Train a model and save it as a run.",
    "mix": "Make one model of a run's network, counts of its text and a memory.",
    "generate": "Continue a prefix with a saved model.",
    "chat": "Talk to a model.",
    "score": "Say how likely a saved model finds a text.",
    "rank": "Rank saved models on one text: the leaderboard.",
    "mark": "Check, rank and mark a class's handed-in work.",
    "export": "Write a model as .safetensors, .onnx, .arpa, .gguf, .hf or .peft, a run as a .py "
    "script, or runs as an .html report.",
}
_CORPUS = "a file, a folder or sample:NAME (stories, chinese, names, python, recall, pairs)"
_QUERY = "a word or phrase, with * for any letters, ? for one and | between alternatives"
_RUN = "a run folder or an exported .safetensors model"
_MODEL = "a run folder, an exported model, or a pretrained one: hf:OWNER/NAME or its folder"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise StudioError(f"{message[0].upper()}{message[1:]}.", f"See “{self.prog} --help”.")


def _dictionary_in(path: str) -> str:
    return read_dictionary(user_path(path))


def _table_in(path: Path, given: argparse.Namespace) -> str:
    texts = (path for name in ("corpus", "paths", "on") for path in vars(given).get(name, ()))
    return read_about(path, Source.of(*texts))


_METAVARS = {"words": "ENTRY", "where": "FIELD=VALUE", "about": "ROW", "edits": "FILE,FIELD,VALUE"}
_METAVARS |= {"cell": "LINE"}
_FILES: dict[str, dict[str, Any]] = {  # options whose lines may come from a file
    "words": {"type": _dictionary_in, "metavar": "FILE"},
    "about": {"type": user_path, "metavar": "TABLE"},
    "cell": {"type": lambda path: read_equations(user_path(path)), "metavar": "FILE"},
}


def parse(arguments: list[str]) -> argparse.Namespace:
    """A setting that was not given is absent from the result, so that a preset can fill it in."""
    parser = _Parser(
        prog="lmstudio",
        description="Language Model Studio. With no command, lmstudio [PATH...] opens the window "
        "on a corpus, a run, a project or an experiment.",
    )
    parser.add_argument("--version", action="version", version=lmstudio.__version__)
    parser.add_argument(
        "--self-test", action="store_true", help="open the window, train, write, and close again"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    parsers = {
        name: commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in _COMMANDS.items()
    }
    stats, attribute, train, mix, generate, chat, score, rank, mark, export = parsers.values()

    stats.add_argument("corpus", nargs="+", metavar="CORPUS", help=_CORPUS + ", or a saved corpus")
    stats.add_argument("--query", action="append", default=[], metavar="Q", help=_QUERY)
    stats.add_argument(
        "--reference", action="append", metavar="CORPUS", help="find keywords against this one"
    )
    stats.add_argument("--save", metavar="FILE.lmcorpus", help="keep corpus, options and queries")
    stats.add_argument("--report", metavar="FILE.html", help="write the answers as a web page")
    _add_settings(stats, "statistics", StatsOptions)
    _add_settings(stats, "text (the unit defaults to word)", TextOptions, without={"held_out"})

    attribute.add_argument(
        "corpus", nargs="+", metavar="CORPUS", help="the known texts: " + _CORPUS
    )
    attribute.add_argument(
        "--unknown", nargs="+", action="extend", metavar="PATH", help="the texts to attribute"
    )
    others = describe(StatsOptions).keys() - set(ATTRIBUTING)
    _add_settings(attribute, "attribution", StatsOptions, without=others)
    _add_settings(attribute, "text (the groups are the candidates)", TextOptions, {"held_out"})

    train.add_argument(
        "corpus", nargs="*", metavar="CORPUS", help=_CORPUS + ", or a project or experiment file"
    )
    train.add_argument(
        "--out", metavar="RUN", help="a new folder; by default in the data directory"
    )
    train.add_argument("--name", default="", help="what to call the run in lists and reports")
    train.add_argument("--valid", metavar="PATH", help="held-out text; all of CORPUS is trained on")
    train.add_argument("--from", dest="start", metavar="RUN", help="go on from " + _MODEL)
    train.add_argument(
        "--resume", metavar="RUN", help="go on with a run; with a budget, for that much longer"
    )
    _add_settings(train, "text (the unit defaults to char)", TextOptions)
    _add_settings(train, "training", TrainSettings)

    mix.add_argument("run", metavar="RUN", help="the folder of a network's run")
    mix.add_argument("corpus", nargs="*", metavar="CORPUS", help="its text, if that has moved")
    mix.add_argument("--valid", metavar="PATH", help="its held-out text, if that has moved")
    mix.add_argument("--out", metavar="NEW", help="a new folder; by default in the data directory")
    mix.add_argument("--name", default="", help="what to call the mixture in lists and reports")

    generate.add_argument("run", metavar="RUN", help=_MODEL)
    generate.add_argument("--prefix", default="", metavar="TEXT", help="the text to go on from")
    generate.add_argument(
        "--beam", type=int, metavar="N", help="search N paths for the likeliest text"
    )
    generate.add_argument(
        "--count", type=int, metavar="N", help="write N samples; of a list or a table, whole items"
    )
    _add_settings(generate, "sampling", SampleSettings)

    chat.add_argument("run", metavar="RUN", help=_MODEL)
    chat.add_argument(
        "--say", action="append", metavar="TEXT", help="a message; without any, type them in turn"
    )
    chat.add_argument("--system", default="", metavar="TEXT", help="what the model reads first")
    _add_settings(chat, "sampling", SampleSettings)

    score.add_argument("run", metavar="RUN", help=_MODEL)
    score.add_argument("paths", nargs="*", metavar="PATH", help=_CORPUS)
    score.add_argument("--text", help="score this text instead of files")

    on: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "CORPUS"}
    rank.add_argument("run", nargs="+", metavar="RUN", help=_MODEL)
    rank.add_argument("--on", help=_CORPUS + "; by default the first run's held-out text", **on)
    mark.add_argument("work", nargs="+", metavar="WORK", help="a .lmwork file, a folder or a zip")
    mark.add_argument("--on", help=_CORPUS + "; by default the text that they held out", **on)
    mark.add_argument("--project", metavar="FILE", help="your project, with its keys and marks")
    mark.add_argument("--marks", metavar="FILE", help="an edited spreadsheet to take marks from")
    mark.add_argument("--out", metavar="FILE", help="write the spreadsheet of marks, as .csv")
    mark.add_argument("--pages", metavar="FOLDER", help="write a page to return to each student")
    settled = describe(TextOptions).keys() - {"encoding", "strip_boilerplate", "column", "plain"}
    settled -= set(SELECTING) - {"group"}
    for command in (score, rank, mark):
        _add_settings(command, "text", TextOptions, without=settled - set(PAIRING))

    export.add_argument("run", nargs="+", metavar="RUN", help=_RUN + "; several for one report")
    export.add_argument("--out", required=True, metavar="FILE", help="its ending picks the format")
    export.add_argument("--page", action="store_true", help="an .html page that runs the network")
    export.add_argument("--notes", default="", metavar="TEXT", help="your own words, for a report")

    for command in (generate, chat, score, rank, export):
        command.add_argument("--checkpoint", choices=("best", "latest"), help="by default the best")
    for command in (train, generate, chat, score, rank, mark, export):
        command.add_argument(
            "--base", metavar="FOLDER", help="where the model that was fine-tuned has moved to"
        )
    for command in (stats, attribute, train, mix, generate, chat, score, rank, mark):
        command.add_argument("--json", action="store_true", help="print one JSON object")
    if arguments[0] not in parsers:
        return parser.parse_args(arguments)
    # Parsed by the command itself, so that paths may stand before or after the flags.
    name, *rest = arguments
    given = parsers[name].parse_intermixed_args(rest, argparse.Namespace(command=name))
    if "words" in given:  # each --words and --word adds to one dictionary
        given.words = tidied(*given.words)
    for option in vars(given).keys() & {"where", "about", "edits", "cell"}:
        lines = (_table_in(n, given) if isinstance(n, Path) else n for n in getattr(given, option))
        setattr(given, option, printable("\n".join(lines)))
    return given


def _add_settings(
    parser: argparse.ArgumentParser,
    title: str,
    group: type[Settings],
    without: Collection[str] = (),
) -> None:
    section = parser.add_argument_group(title)
    for declared in describe(group).values():
        if declared.name in without:
            continue
        if line_flag := LINE_FLAGS.get(declared.name):
            more: dict[str, Any] = {"default": argparse.SUPPRESS, "action": "append"}
            more |= {"dest": declared.name, "metavar": _METAVARS[declared.name]}
            if whole := _FILES.get(declared.name):
                section.add_argument(declared.flag, help=declared.help, **more | whole)
            section.add_argument(
                line_flag, help="one such line" if whole else declared.help, **more
            )
        else:
            section.add_argument(
                declared.flag,
                dest=declared.name,
                default=argparse.SUPPRESS,
                help=declared.help,
                **_reading(declared),
            )


def _reading(declared: Setting) -> dict[str, Any]:
    if declared.kind is bool:
        action = argparse.BooleanOptionalAction if declared.default is None else "store_true"
        return {"action": action}
    metavar = "|".join(declared.choices or ()) or {int: "N", float: "X"}.get(declared.kind, "TEXT")
    return {"type": declared.parse, "metavar": metavar}
