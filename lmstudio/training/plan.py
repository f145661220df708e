"""A run with every choice made, and what is known of the machine when making them."""

from dataclasses import dataclass

from msgspec import Struct, field

from lmstudio.models.families import AnyArchitecture
from lmstudio.models.neural.architecture import NetworkArchitecture
from lmstudio.training.batches import steps_per_epoch
from lmstudio.training.settings import TrainSettings

# The settings that a plan holds under the same names.
TRAINING = ["precision", "dropout", "batch", "bptt", "sampling", "optimizer", "lr", "clip"]
TRAINING += ["weight_decay", "table_decay"]
ADAM_SCALE = 0.6  # beside Muon or SOAP, AdamW's learning rate as a share of theirs


@dataclass(frozen=True)
class Hardware:
    device: str  # cpu, cuda or mps
    name: str
    memory: int = 0  # bytes that are free
    bfloat16: bool = False  # whether it has instructions that make bfloat16 faster
    missing: str = ""  # why it cannot be used
    cores: int = 2  # of a CPU, or a CUDA GPU's multiprocessors
    slowness: float = 1.0  # beside the estimates of costs.py, which measures it


@dataclass(frozen=True)
class Budget:
    unit: str  # seconds or steps; epochs are turned into steps
    end: float
    start: float = 0  # above zero when a finished run is trained for longer

    @classmethod
    def of(
        cls, given: TrainSettings, epoch_steps: int, step: int = 0, seconds: float = 0
    ) -> "Budget":
        """Counted on from `step` and `seconds`."""
        if given.seconds:
            return cls("seconds", seconds + given.seconds, seconds)
        return cls("steps", step + (given.steps or (given.epochs or 1) * epoch_steps), step)

    def fraction(self, step: int, seconds: float) -> float:
        spent = seconds if self.unit == "seconds" else step
        return min((spent - self.start) / (self.end - self.start), 1.0)


class Recipe(Struct, frozen=True, kw_only=True):
    """The choices of a preset that the user has no setting for. `name` is the key in run.json."""

    schedule: str = "constant"  # or linear, or plateau
    final_rate: float = 0.0  # the share of the rate at which a linear schedule stops falling
    average: float = 0.0  # the model is a mean of the weights over about this share of the steps
    initialisation: str = "auto"  # or textbook, classic or adapter
    input_dropout: float = 0.0  # on the embeddings; `dropout` is on the outputs of the layers
    sampled_softmax: bool = False
    validation_tokens: int = 4096  # the most that one point of the held-out curve scores
    streams: int = field(default=1, name="lanes")  # see `interleave` in batches.py
    unk_replacement: bool = field(default=False, name="meets_unknown")  # see `replaced_by_unk`
    joint_soap: bool = False  # SOAP takes a layer's matrices as one, and a small decoder too
    validation_gap: float = 0.0  # the least share of the budget between two validations
    examples: int = 0  # how many a run on pairs draws its batches from; 0 for running text
    rehearsed: int = 0  # everyday examples that join each batch of pairs
    keeps_last: bool = False  # as its best checkpoint, whatever the held-out loss does


class Plan(Recipe, frozen=True):
    architecture: AnyArchitecture
    budget: Budget
    seed: int = 0
    device: str = "cpu"
    precision: str = "float32"
    dropout: float = 0.0
    batch: int = 1
    bptt: int = 1
    sampling: str = "sequential"
    optimizer: str = "adam"
    lr: float = 0.0
    clip: float = 0.0
    weight_decay: float = 0.0
    table_decay: float = 1.0  # beside Muon or SOAP, the token tables' share of the weight decay

    @property
    def neural(self) -> NetworkArchitecture:
        """The architecture, for code that takes training steps."""
        assert isinstance(self.architecture, NetworkArchitecture)
        return self.architecture

    def epoch_steps(self, tokens: int) -> int:
        if self.examples:
            return -(-self.examples // self.batch)
        return steps_per_epoch(tokens, self.batch, self.bptt)

    def memory(self, tokens: int) -> int:
        """Roughly the bytes that training on this many tokens needs."""
        model, batch = self.architecture, self.batch * self.bptt
        if not model.trainable:
            return model.memory(tokens)
        logits = batch * model.vocabulary
        if self.device == "cpu":  # where they are made a piece at a time
            logits = min(logits, 4_000_000)
        return model.memory(tokens) + 4 * (batch * self.neural.activations + 3 * logits)

    def settings(self) -> TrainSettings:
        """Those that leave nothing to choose but the budget and the device."""
        model = self.architecture.as_trained
        own = {name: getattr(self, name) for name in TRAINING if model.trainable}
        if self.optimizer not in ("soap", "muon"):
            own["table_decay"] = None
        return model.sizes().over(TrainSettings(model=model.kind, seed=self.seed, **own))

    def used_settings(self) -> dict[str, object]:
        """By name, to show."""
        settings = self.settings()
        idle = settings.unused() | {"preset", "device"}
        return {n: v for n, v in vars(settings).items() if n not in idle and v is not None}
