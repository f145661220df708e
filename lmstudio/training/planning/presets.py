"""From what the user asked for to a complete plan that fits the text and the machine."""

from dataclasses import replace

from msgspec.structs import asdict

from lmstudio.base.display import byte_size
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.base.settings import describe
from lmstudio.models.architecture import Architecture
from lmstudio.models.sizes import TextShape
from lmstudio.text.dataset import Dataset
from lmstudio.text.options import TextOptions
from lmstudio.training.batches import steps_per_epoch
from lmstudio.training.plan import TRAINING, Budget, Hardware, Plan, Recipe
from lmstudio.training.planning.auto import auto_recipe
from lmstudio.training.planning.fine_tuning import adapter_recipe
from lmstudio.training.settings import TrainSettings

PRESET_NOTES = {
    "auto": mark("Fits the model's size, regularisation and schedule to your text."),
    "textbook": mark(
        "The recipe of Dive into Deep Learning: a tanh RNN reads 10,000 characters 500 times, "
        "until it knows them by heart."
    ),
    "classic": mark(
        "PyTorch's word-model example: two LSTM layers of 200, with SGD for six epochs."
    ),
}
TEXT_OPTIONS = {"textbook": TextOptions(clean="textbook", max_tokens=10_000)}
_PLAIN = TrainSettings(tied=False, window=8, bptt=35, optimizer="sgd", precision="float32")
_TEXTBOOK = TrainSettings(
    model="rnn-tanh", epochs=500, embedding=0, hidden=512, layers=1, batch=32, lr=1, clip=1
)
_CLASSIC = TrainSettings(
    model="lstm", epochs=6, embedding=200, hidden=200, layers=2, batch=20, lr=20, clip=0.25,
    dropout=0.2,
)  # fmt: skip
_FIXED = {"textbook": (_TEXTBOOK, "constant"), "classic": (_CLASSIC, "plateau")}  # and a schedule
_STEADY_RATES = {"adam": 0.002, "muon": 0.005, "soap": 0.005}  # for a schedule without warm-up


def shape_of(dataset: Dataset) -> TextShape:
    unit = dataset.corpus.options.tokens
    no_unk = dataset.vocabulary.unknown == 0 and not dataset.counts[0]
    singletons = int((dataset.counts == 1).sum()) * no_unk
    return TextShape(len(dataset.train), len(dataset.vocabulary), dataset.eos, unit, singletons)


def make_plan(
    given: TrainSettings, text: TextShape, hardware: Hardware, start: Architecture | None = None
) -> Plan:
    """`start` is the architecture of a saved model that training goes on from."""
    if start or given.kind.trainable:
        plan = _network_plan(given, text, hardware, start)
        remedy = tr("Lower the hidden units, layers, batch or vocabulary.")
    else:
        plan = Plan(given.kind.sized(given, text), Budget("steps", 1), given.seed)
        remedy = tr("Lower the order or token limit.")
    if (needed := plan.memory(text.tokens)) > hardware.memory:
        raise StudioError(
            tr(
                "These settings need about {needed} of memory and {name} has {memory} free.",
                needed=byte_size(needed),
                name=hardware.name,
                memory=byte_size(hardware.memory),
            ),
            remedy,
        )
    return plan


def _network_plan(
    given: TrainSettings, text: TextShape, hardware: Hardware, start: Architecture | None
) -> Plan:
    wanted = _with_sizes_of(start, given) if start else given
    if wanted.kind.pretrained:
        model = start or wanted.kind.sized(wanted, text)
        proposed, recipe = adapter_recipe(wanted, text, hardware, model)
    elif wanted.preset in _FIXED:
        proposed, recipe = _fixed_recipe(wanted)
    else:
        proposed, recipe = auto_recipe(wanted, text, hardware, start is not None)
    full = wanted.over(proposed.without_budget() if given.has_budget else proposed)
    batch, bptt = _fit_batches(full.batch or 1, full.bptt or 1, given, text.tokens)
    full = replace(full, batch=batch, bptt=bptt)
    model = start.continued(full) if start else full.kind.sized(full, text)
    budget = Budget.of(full, steps_per_epoch(text.tokens, batch, bptt))
    chosen = {name: value for name in TRAINING if (value := getattr(full, name)) is not None}
    return Plan(model, budget, full.seed, hardware.device, **chosen, **asdict(recipe))


def _fixed_recipe(given: TrainSettings) -> tuple[TrainSettings, Recipe]:
    own, schedule = _FIXED[given.preset]
    settings = own.over(_PLAIN)
    if given.optimizer in _STEADY_RATES:  # a rate meant for SGD would wreck the others
        settings = replace(settings, lr=_STEADY_RATES[given.optimizer])
    if not settings.embedding and (given.tied or not given.kind.one_hot):
        settings = replace(settings, embedding=min(given.hidden or 64, 64))
    dropout = (own if given.dropout is None else given).dropout or 0.0
    return settings, Recipe(schedule=schedule, initialisation=given.preset, input_dropout=dropout)


def _fit_batches(batch: int, bptt: int, given: TrainSettings, tokens: int) -> tuple[int, int]:
    """Shrink whichever of the two the user left open until one batch fits into the text."""
    room = tokens - 1  # the last token is only a label
    if given.bptt is None:
        bptt = max(min(bptt, room // (given.batch or 1)), 1)
    if given.batch is None:
        batch = max(min(batch, room // bptt), 1)
    if batch * bptt > room:
        raise StudioError(
            tr(
                "A batch of {batch} with {bptt} time steps needs {other_batch:,} training tokens "
                "and the text has {tokens:,}.",
                batch=batch,
                bptt=bptt,
                other_batch=batch * bptt + 1,
                tokens=tokens,
            ),
            tr("Leave both on auto, or lower them."),
            batch=room // min(bptt, room),
            bptt=min(bptt, room),
        )
    return batch, bptt


def _with_sizes_of(start: Architecture, given: TrainSettings) -> TrainSettings:
    if start.as_trained is not start:
        raise StudioError(
            tr("A mixture cannot be trained further."), tr("Start from its network's run.")
        )
    if not start.trainable:
        raise StudioError(
            tr("A count model cannot be trained further."), tr("Count both texts anew.")
        )
    fixed = start.sizes().over(TrainSettings(model=start.kind))
    for name, own in fixed.changed().items():
        if getattr(given, name) not in (None, own):
            label = describe(TrainSettings)[name].label
            cause = tr(
                "A saved model keeps its shape, and for {label} it has {own}.", label=label, own=own
            )
            raise StudioError(cause, tr("Leave that setting out."), **{name: None})
    return fixed.over(given)
