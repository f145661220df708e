"""From what the user asked for to a complete plan that fits the text and the machine."""

import dataclasses
from typing import Any

from lmstudio.base.display import byte_size
from lmstudio.base.errors import StudioError
from lmstudio.models.architecture import Architecture
from lmstudio.text.dataset import Dataset
from lmstudio.training.auto import auto_recipe
from lmstudio.training.batches import steps_per_epoch
from lmstudio.training.plan import Budget, Hardware, Plan, TextShape
from lmstudio.training.settings import BUDGETS, TrainSettings

_PLAIN_SGD = {"tied": False, "window": 8, "sampling": "sequential", "optimizer": "sgd", "bptt": 35}
_RECIPES: dict[str, dict[str, Any]] = {
    "textbook": _PLAIN_SGD
    | {"model": "rnn-tanh", "epochs": 500, "embedding": 0, "hidden": 512, "layers": 1, "batch": 32}
    | {"lr": 1.0, "clip": 1.0, "schedule": "constant", "initialisation": "textbook"},
    "classic": _PLAIN_SGD
    | {"model": "lstm", "epochs": 6, "embedding": 200, "hidden": 200, "layers": 2, "batch": 20}
    | {
        "dropout": 0.2,
        "lr": 20.0,
        "clip": 0.25,
        "schedule": "plateau",
        "initialisation": "classic",
    },
}
_STEADY_RATES = {"adam": 0.002, "muon": 0.005, "soap": 0.005}  # with no warm-up and no fall
TEXT_OPTIONS: dict[str, dict[str, Any]] = {
    "textbook": {"tokens": "char", "clean": "textbook", "max_tokens": 10_000}
}
_MODEL_SETTINGS = ("embedding", "hidden", "layers", "tied", "window")


def shape_of(dataset: Dataset) -> TextShape:
    options = dataset.corpus.options
    return TextShape(
        len(dataset.train), len(dataset.vocabulary), dataset.eos, options.tokens, options.shuffle
    )


def make_plan(
    settings: TrainSettings, text: TextShape, hardware: Hardware, start: Architecture | None = None
) -> Plan:
    """`start` is the architecture of a saved model that training goes on from."""
    if start:
        settings = _keeping(start, settings)
    if settings.model == "ngram":
        plan = _counting_plan(settings, text)
    else:
        plan = _network_plan(settings, text, hardware, pretrained=start is not None)
    needed = plan.memory(text.tokens)
    if needed > hardware.memory:
        remedy = (
            "hidden units, layers, batch or vocabulary"
            if plan.architecture.neural
            else "order or token limit"
        )
        raise StudioError(
            f"These settings need about {byte_size(needed)} of memory and {hardware.name} has "
            f"{byte_size(hardware.memory)} free. Lower the {remedy}."
        )
    return plan


def budget_of(
    values: dict[str, Any], epoch_steps: int, step: int = 0, seconds: float = 0
) -> Budget:
    """The budget that `values` give, counted on from `step` and `seconds`."""
    if values.get("seconds"):
        return Budget("seconds", seconds + values["seconds"], seconds)
    return Budget("steps", step + (values.get("steps") or values["epochs"] * epoch_steps), step)


def _counting_plan(settings: TrainSettings, text: TextShape) -> Plan:
    smoothing = settings.smoothing or "kneser-ney"
    usual_order = 3 if smoothing != "kneser-ney" else 6 if text.unit == "char" else 5
    architecture = Architecture(
        "ngram",
        text.vocabulary,
        text.eos,
        order=settings.order or usual_order,
        smoothing=smoothing,
        constants=(settings.e1, settings.e2, settings.e3),
    )
    return Plan(architecture, Budget("steps", 1), settings.seed)


def _network_plan(
    settings: TrainSettings, text: TextShape, hardware: Hardware, pretrained: bool
) -> Plan:
    given = settings.changed()
    recipe = _recipe(settings, text, hardware, pretrained)
    if given.keys() & BUDGETS:
        recipe = {name: value for name, value in recipe.items() if name not in BUDGETS}
    values = recipe | given
    if not values["embedding"] and (values["tied"] or values["model"] == "window"):
        if "embedding" in given:
            raise StudioError(
                "Tied weights and window networks need an embedding, and 0 means one-hot input. "
                "Give an embedding size (--embedding)."
            )
        values["embedding"] = min(values["hidden"], 64)
    values["batch"], values["bptt"] = _fit_batches(
        values["batch"], values["bptt"], settings, text.tokens
    )
    values["window"] *= values["model"] == "window"
    sizes = {name: values[name] for name in _MODEL_SETTINGS}
    values.setdefault("input_dropout", values.get("dropout", 0.0))
    values |= {
        "architecture": Architecture(values["model"], text.vocabulary, text.eos, **sizes),
        "budget": budget_of(values, steps_per_epoch(text.tokens, values["batch"], values["bptt"])),
        "device": hardware.device,
    }
    return Plan(**{f.name: values[f.name] for f in dataclasses.fields(Plan) if f.name in values})


def _recipe(
    settings: TrainSettings, text: TextShape, hardware: Hardware, pretrained: bool
) -> dict[str, Any]:
    if settings.preset == "auto":
        return auto_recipe(settings, text, hardware, pretrained)
    recipe = _RECIPES[settings.preset]
    if settings.optimizer in _STEADY_RATES:  # a rate meant for SGD would wreck the others
        return recipe | {"lr": _STEADY_RATES[settings.optimizer]}
    return recipe


def _fit_batches(batch: int, bptt: int, given: TrainSettings, tokens: int) -> tuple[int, int]:
    """Shrink whichever of the two the user left open until one batch fits into the text."""
    room = tokens - 1  # the last token is only a label
    if given.bptt is None:
        bptt = max(min(bptt, room // (given.batch or 1)), 1)
    if given.batch is None:
        batch = max(min(batch, room // bptt), 1)
    if batch * bptt > room:
        working_bptt = min(bptt, room)
        raise StudioError(
            f"A batch of {batch} with {bptt} time steps needs {batch * bptt + 1:,} training tokens "
            f"and the text has {tokens:,}. Use --batch {room // working_bptt} --bptt "
            f"{working_bptt}, or leave both on auto."
        )
    return batch, bptt


def _keeping(start: Architecture, settings: TrainSettings) -> TrainSettings:
    if not start.neural:
        raise StudioError("A count model cannot be trained further. Count both texts in a new run.")
    fixed = {"model": start.kind} | {name: getattr(start, name) for name in _MODEL_SETTINGS}
    fixed["window"] = start.window or None
    for name, value in settings.changed().items():
        if fixed.get(name, value) != value:
            raise StudioError(
                f"A saved model keeps its shape, and its {name} is {fixed[name]}. "
                f"Leave out --{name}."
            )
    return dataclasses.replace(settings, **fixed)  # type: ignore[arg-type]
