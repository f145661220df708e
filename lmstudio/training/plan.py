"""A run with every choice made, and what is known of the text and machine when making them."""

from dataclasses import dataclass

from lmstudio.models.architecture import GATES, Architecture


@dataclass(frozen=True)
class TextShape:
    """All that a preset may know of a text."""

    tokens: int  # in the training part
    vocabulary: int
    eos: int | None
    unit: str
    shuffled: bool


@dataclass(frozen=True)
class Hardware:
    device: str  # cpu, cuda or mps
    name: str
    memory: int = 0  # bytes that are free
    bfloat16: bool = False  # whether it has instructions that make bfloat16 faster
    missing: str = ""  # why it cannot be used
    cores: int = 2  # of a CPU, or a CUDA GPU's multiprocessors


@dataclass(frozen=True)
class Budget:
    unit: str  # seconds or steps; epochs are turned into steps
    end: float
    start: float = 0  # above zero when a finished run is trained for longer

    def fraction(self, step: int, seconds: float) -> float:
        spent = seconds if self.unit == "seconds" else step
        return min((spent - self.start) / (self.end - self.start), 1.0)


@dataclass(frozen=True)
class Plan:
    architecture: Architecture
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
    schedule: str = "constant"  # or linear, or plateau
    initialisation: str = "auto"  # or textbook, or classic
    input_dropout: float = 0.0  # on the embeddings; `dropout` is on the outputs of the layers
    table_decay: float = 1.0  # beside Muon or SOAP, the token tables' share of the weight decay
    sampled_softmax: bool = False
    validation_tokens: int = 4096  # the most that one point of the held-out curve scores

    def memory(self, tokens: int) -> int:
        """Roughly the bytes that training on this many tokens needs."""
        model = self.architecture
        if not model.neural:
            return tokens * (60 + 24 * model.order)
        weights = model.parameters * 8  # with gradients, optimizer state and saved copies
        per_token = model.layers * model.hidden * 4 * GATES.get(model.kind, 1)
        per_token += 2 * model.inputs * (model.window or 1)
        logits = self.batch * self.bptt * model.vocabulary
        if self.device == "cpu":  # where they are made a piece at a time
            logits = min(logits, 4_000_000)
        return 4 * (weights + self.batch * self.bptt * per_token + 3 * logits + tokens)
