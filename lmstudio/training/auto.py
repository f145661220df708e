"""The `auto` preset: rules about size, vocabulary and budget."""

from typing import Any

from lmstudio.training.plan import Hardware, TextShape
from lmstudio.training.settings import TrainSettings


def auto_recipe(given: TrainSettings, text: TextShape, hardware: Hardware) -> dict[str, Any]:
    """A value for every setting, chosen to suit those that are given."""
    hidden = given.hidden or (64 if text.tokens < 20_000 else 192)
    optimizer = given.optimizer or "adam"
    return {
        "model": "lstm",
        "seconds": 30.0,
        "embedding": 64,
        "hidden": hidden,
        "layers": 1,
        "tied": text.vocabulary > 500 and given.embedding != 0,
        "window": 8,
        "dropout": 0.1,
        "batch": 32,
        "bptt": 32,
        "sampling": "sequential",
        "optimizer": optimizer,
        "lr": 1.0 if optimizer == "sgd" else 0.01,
        "clip": 1.0,
        "weight_decay": 0.0,
        "schedule": "linear",
        "initialisation": "auto",
    }
