"""What the user may ask of a run. Whatever is left unset, the preset chooses."""

from dataclasses import dataclass, replace

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.base.settings import Settings, describe, setting
from lmstudio.models.architecture import Architecture
from lmstudio.models.families import KINDS
from lmstudio.models.sizes import Sizes

PRESETS = {"auto": "Auto", "textbook": "Textbook", "classic": "Classic"}
SAMPLINGS = {"sequential": "Sequential", "random": "Random"}
OPTIMIZERS = {"soap": "SOAP", "muon": "Muon", "adam": "Adam", "sgd": "SGD"}
DEVICES = {"auto": mark("Best available"), "cpu": "CPU", "cuda": "CUDA GPU", "mps": "Apple GPU"}
PRECISIONS = {"auto": "auto", "float32": "float32", "bfloat16": "bfloat16"}
BUDGETS = ("seconds", "epochs", "steps")


@dataclass(frozen=True)
class _Basics(Settings):
    preset: str = setting(
        "auto", "Preset", "A recipe that fills in every setting you leave on auto.", choices=PRESETS
    )
    model: str | None = setting(
        None,
        "Model",
        "A recurrent network carries a state from token to token, a transformer looks back over "
        "its context, a window network sees only the last few tokens, and an n-gram model counts.",
        choices={name: kind.label for name, kind in KINDS.items()},
    )
    seconds: float | None = setting(
        None,
        "Seconds",
        "How long to train. A faster computer then makes a better model.",
        bounds=(0.01, 10_000_000),
    )
    epochs: int | None = setting(
        None, "Epochs", "How many times to go through the training text.", bounds=(1, 1_000_000)
    )
    steps: int | None = setting(
        None,
        "Steps",
        "How many times to update the weights; auto follows the text, and is the same everywhere.",
        bounds=(1, 1_000_000_000),
    )
    device: str = setting(
        "auto", "Device", "The processor that does the arithmetic.", choices=DEVICES
    )


@dataclass(frozen=True)
class TrainSettings(Sizes, _Basics):
    dropout: float | None = setting(
        None,
        "Dropout",
        "The share of units silenced at random in training, against learning by heart.",
        bounds=(0, 0.95),
    )
    batch: int | None = setting(
        None, "Batch", "How many stretches of text go into one update.", bounds=(1, 1_000_000)
    )
    sampling: str | None = setting(
        None,
        "Sampling",
        "Sequential partitioning carries the state from batch to batch; random sampling shuffles "
        "the stretches and starts each from zero.",
        choices=SAMPLINGS,
    )
    optimizer: str | None = setting(
        None,
        "Optimizer",
        "The rule that turns gradients into changes of the weights.",
        choices=OPTIMIZERS,
    )
    lr: float | None = setting(
        None,
        "Learning rate",
        "How large a step each update takes.",
        bounds=(1e-12, 1_000_000_000_000),
    )
    clip: float | None = setting(
        None,
        "Clipping",
        "A gradient longer than this is shortened, so it cannot explode; 0 is off.",
        bounds=(0, 1_000_000_000_000),
    )
    weight_decay: float | None = setting(
        None,
        "Weight decay",
        "How strongly the weights are pulled towards zero, against overfitting.",
        bounds=(0, 10),
    )
    table_decay: float | None = setting(
        None,
        "Table decay",
        "Beside SOAP or Muon, the share of the weight decay that the tables of tokens get.",
        bounds=(0, 1),
    )
    precision: str = setting(
        "auto",
        "Precision",
        "bfloat16 is coarser than float32, and faster on processors made for it.",
        choices=PRECISIONS,
    )
    seed: int = setting(
        0, "Seed", "The same seed makes the same random choices.", bounds=(0, 2**32 - 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(getattr(self, unit) is not None for unit in BUDGETS) > 1:
            raise StudioError(tr("Give one budget only: seconds, epochs or steps."))

    @property
    def has_budget(self) -> bool:
        return bool(self.seconds or self.epochs or self.steps)

    def without_budget(self) -> "TrainSettings":
        return replace(self, seconds=None, epochs=None, steps=None)

    @property
    def kind(self) -> type[Architecture]:
        return KINDS[self.model or next(iter(KINDS))]

    def unused(self) -> set[str]:
        """The settings that mean nothing to the kind of model that is asked for."""
        sizes = describe(Sizes).keys()
        others = describe(TrainSettings).keys() - sizes - {"preset", "model", "seed"}
        if self.kind.trainable:
            others = set(self.kind.unused_settings)
        return (sizes - self.kind.settings(self)) | others
