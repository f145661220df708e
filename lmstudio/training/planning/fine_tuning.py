"""What `auto` chooses for the adapters of a pretrained model."""

from lmstudio.models.architecture import Architecture
from lmstudio.models.neural.sliding import SlidingArchitecture
from lmstudio.models.sizes import TextShape
from lmstudio.training.plan import Hardware, Recipe
from lmstudio.training.settings import TrainSettings

_USEFUL_EPOCHS = 4  # after these, adapters learn a short text by heart
_WORK = 1e12  # weights times tokens, which two modest cores train on in about a minute
_GPU_GAIN = 12
_FEWEST_STEPS, _MOST_STEPS = 30, 1000


def adapter_recipe(
    given: TrainSettings, text: TextShape, hardware: Hardware, model: Architecture
) -> tuple[TrainSettings, Recipe]:
    """A processor takes only some dozens of steps, so they are small and the rate is high."""
    from lmstudio.training.hardware.distributed import world_size  # loads torch

    assert isinstance(model, SlidingArchitecture)
    on_cpu = hardware.device == "cpu"
    bptt = given.bptt or min(128, model.context)
    batch = given.batch or (1 if on_cpu else 4) * world_size()
    epoch_steps = text.tokens / (batch * bptt)
    in_a_minute = _WORK * (1 if on_cpu else _GPU_GAIN) / (model.parameters * batch * bptt)
    usual = round(max(min(in_a_minute, _USEFUL_EPOCHS * epoch_steps, _MOST_STEPS), _FEWEST_STEPS))
    steps = (
        given.steps
        or (given.epochs or 0) * epoch_steps
        or (given.seconds or 0) / 60 * in_a_minute
        or usual
    )
    rate = 0.002 * min(max((100 / max(steps, 1)) ** 0.5, 0.15), 1)  # lower for a longer run
    optimizer = given.optimizer or "adam"
    settings = TrainSettings(
        steps=usual,
        rank=8,
        batch=batch,
        bptt=bptt,
        sampling="random",
        optimizer=optimizer,
        lr=0.1 if optimizer == "sgd" else float(f"{rate:.2g}"),
        clip=1,
        precision="float32",
    )
    scored = round(min(max(steps * batch * bptt / 30, 512), 4096))
    return settings, Recipe(
        schedule="linear", initialisation="adapter", validation_tokens=scored, validation_gap=0.1
    )
