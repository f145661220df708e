"""What the user may ask of a run. Whatever is left unset, the preset chooses."""

from dataclasses import dataclass

from lmstudio.base.errors import StudioError
from lmstudio.base.settings import Settings, setting
from lmstudio.models.architecture import KINDS, SMOOTHINGS

PRESETS = {"auto": "Auto", "textbook": "Textbook", "classic": "Classic"}
PRESET_NOTES = {
    "auto": "Fits the model's size, regularisation and schedule to your text and your time.",
    "textbook": "The recipe of Dive into Deep Learning: a tanh RNN reads 10,000 characters 500 "
    "times, until it knows them by heart.",
    "classic": (
        "PyTorch's word-model example: two LSTM layers of 200, trained by SGD for six epochs."
    ),
}
SAMPLINGS = {"sequential": "Sequential", "random": "Random"}
OPTIMIZERS = {"soap": "SOAP", "muon": "Muon", "adam": "Adam", "sgd": "SGD"}
DEVICES = {"auto": "Best available", "cpu": "CPU", "cuda": "CUDA GPU", "mps": "Apple GPU"}
PRECISIONS = {"auto": "auto", "float32": "float32", "bfloat16": "bfloat16"}
BUDGETS = ("seconds", "epochs", "steps")


@dataclass(frozen=True)
class TrainSettings(Settings):
    preset: str = setting(
        "auto", "Preset", "A recipe that fills in every setting you leave on auto.", choices=PRESETS
    )
    model: str | None = setting(
        None,
        "Model",
        "A recurrent network carries a state from token to token, a window network sees only the "
        "last few, and an n-gram model just counts.",
        choices=KINDS,
    )
    seconds: float | None = setting(
        None, "Seconds", "How long to train; auto is 30 seconds.", bounds=(0.01, 10_000_000)
    )
    epochs: int | None = setting(
        None, "Epochs", "How many times to go through the training text.", bounds=(1, 1_000_000)
    )
    steps: int | None = setting(
        None, "Steps", "How many times to update the weights.", bounds=(1, 1_000_000_000)
    )
    device: str = setting(
        "auto", "Device", "The processor that does the arithmetic.", choices=DEVICES
    )
    embedding: int | None = setting(
        None,
        "Embedding",
        "How many numbers stand for each token; 0 feeds one-hot vectors.",
        bounds=(0, 1_000_000),
    )
    hidden: int | None = setting(
        None,
        "Hidden units",
        "The size of the state, which is all that the network remembers.",
        bounds=(1, 1_000_000),
    )
    layers: int | None = setting(
        None, "Layers", "How many layers are stacked, each reading the one below.", bounds=(1, 64)
    )
    tied: bool | None = setting(
        None,
        "Tied weights",
        "The output layer reuses the embedding, which saves parameters on a large vocabulary.",
    )
    window: int | None = setting(
        None, "Window τ", "How many tokens back a window network can see.", bounds=(1, 256)
    )
    dropout: float | None = setting(
        None,
        "Dropout",
        "The share of units silenced at random in training, against learning by heart.",
        bounds=(0, 0.95),
    )
    batch: int | None = setting(
        None, "Batch", "How many stretches of text go into one update.", bounds=(1, 1_000_000)
    )
    bptt: int | None = setting(
        None,
        "Time steps",
        "The length of each stretch, and so how far back the gradient flows.",
        bounds=(1, 100_000),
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
    precision: str = setting(
        "auto",
        "Precision",
        "bfloat16 is coarser than float32, and faster on processors made for it.",
        choices=PRECISIONS,
    )
    order: int | None = setting(
        None, "Order", "An n-gram model predicts from the last n − 1 tokens.", bounds=(1, 16)
    )
    smoothing: str | None = setting(
        None,
        "Smoothing",
        "How probability is set aside for n-grams that were never seen.",
        choices=SMOOTHINGS,
    )
    e1: float = setting(
        1.0,
        "Laplace ε₁",
        "The imagined count spread evenly over single tokens.",
        bounds=(0, 10**12),
    )
    e2: float = setting(
        1.0,
        "Laplace ε₂",
        "The imagined count added after each one-token context.",
        bounds=(0, 10**12),
    )
    e3: float = setting(
        1.0, "Laplace ε₃", "The imagined count added after each longer context.", bounds=(0, 10**12)
    )
    seed: int = setting(
        0, "Seed", "The same seed makes the same random choices.", bounds=(0, 2**32 - 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(getattr(self, unit) is not None for unit in BUDGETS) > 1:
            raise StudioError("Give one budget only: --seconds, --epochs or --steps.")


_NETWORK = {*BUDGETS, "device", "embedding", "hidden", "layers", "tied", "dropout", "batch", "bptt"}
_NETWORK |= {"sampling", "optimizer", "lr", "clip", "weight_decay", "precision"}
_COUNTS = {"order", "smoothing", "e1", "e2", "e3"}


def unused_by(kind: str | None, smoothing: str | None = "laplace") -> set[str]:
    """The settings that mean nothing to a kind of model."""
    if kind == "ngram":
        return _NETWORK | {"window"} | (set() if smoothing == "laplace" else {"e1", "e2", "e3"})
    return _COUNTS if kind == "window" else _COUNTS | {"window"}
