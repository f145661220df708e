"""A run as a plain PyTorch script, with the text that it reads."""

import io
import sys
import textwrap
from pathlib import Path
from string import Template

from lmstudio.base.places import bundled
from lmstudio.export import checksum
from lmstudio.runs.store.manifest import Manifest
from lmstudio.text.dataset import Dataset
from lmstudio.training.plan import ADAM_SCALE, Plan
from lmstudio.training.schedule import DECAY_SHARE, WARM_UP_STEPS

MAKER = "Exported by Language Model Studio"  # opens both files, so that an export may replace them
_MATRIX_RULES = ("soap", "muon")
_AVERAGE = [
    "for mean, weight in zip(result.parameters(), model.parameters()):",
    "    mean.data.lerp_(weight.data, 1 / (1 + {:g} * (step - 1)))  # a mean has less noise",
]
_PLATEAU = [
    "    else:  # an epoch without gain",
    "        for group in optimizers[0].param_groups:",
    '            group["lr"] /= 4',
]


def text_path(script: Path) -> Path:
    return script.with_suffix(".text.pt")


def text_bytes(dataset: Dataset) -> bytes:
    import torch

    ids = {"train": dataset.train, "valid": dataset.valid}
    content = {"about": MAKER, "vocabulary": list(dataset.vocabulary.tokens)}
    file = io.BytesIO()
    torch.save(
        content | {part: torch.tensor(own.astype("int32")) for part, own in ids.items()}, file
    )
    return file.getvalue()


def script_source(manifest: Manifest, script: Path) -> str:
    """No text of the user's enters it but the name of the text's file, as a literal."""
    plan, model = manifest.plan, manifest.plan.neural
    differences = (
        textwrap.fill(sentence, 100, initial_indent="- ", subsequent_indent="  ")
        for sentence in _differences(manifest)
    )
    hides = script.stem.lower() in {*sys.stdlib_module_names, "torch", "numpy"}
    steps, plateau = max(manifest.latest.step, 1), plan.schedule == "plateau"
    source = Template(_template("train")).substitute(
        {name: getattr(plan, name) for name in ("seed", "batch", "bptt", "dropout")},
        maker=f"{MAKER} ({checksum.BLANK})",
        summary=model.summary,
        differences="\n".join(differences),
        unhide="import sys\n\ndel sys.path[0]  # this file's name would hide a module\n" * hides,
        tokens=ascii(text_path(script).name),
        inputs=model.embedding or "len(VOCABULARY)",
        hidden=model.hidden,
        layers=model.layers,
        steps=steps,
        rate=f"{plan.lr:g}",
        clip=plan.clip or "torch.inf",
        decay=f"{plan.weight_decay:g}",
        body=model.script(),
        parts=_indented(_parts(plan) + _starting_weights(plan)).rstrip(),
        embed=_embed(plan),
        features="self.projection(x)" if model.projected else "x",
        rule=_template(plan.optimizer) if plan.optimizer in _MATRIX_RULES else "",
        starts=_indented(_unknowns(plan) + _starts(plan)).rstrip(),
        optimizers=_indented(_optimizers(plan), 4).rstrip(),
        result="deepcopy(model)" if plan.average else "model",
        schedule=_indented(_schedule(plan), 12),
        average=_indented(_AVERAGE * bool(plan.average)).format(plan.average),
        gap=plan.epoch_steps(manifest.corpus.train_tokens) if plateau else _gap(steps),
        plateau=_indented(_PLATEAU * plateau),
    )
    return checksum.stamped(source)


def _template(name: str) -> str:
    return bundled(f"resources/script/{name}.txt").read_text("utf-8")


def _indented(lines: list[str], by: int = 8) -> str:
    return "".join(f"{' ' * by}{line}\n" for line in lines)


def _gap(steps: int) -> int:
    """Between two validations."""
    return min(max(steps // 25, 1), 250)


def _parts(plan: Plan) -> list[str]:
    model = plan.neural
    features = "INPUTS" if model.tied else "HIDDEN"
    return [
        *["self.embedding = nn.Embedding(len(VOCABULARY), INPUTS)"] * bool(model.embedding),
        "self.body = Body()",
        *["self.projection = nn.Linear(HIDDEN, INPUTS, bias=False)"] * model.projected,
        f"self.decoder = nn.Linear({features}, len(VOCABULARY))",
        *["self.decoder.weight = self.embedding.weight  # tied"] * model.tied,
    ]


def _starting_weights(plan: Plan) -> list[str]:
    """As in training/initialisation.py, where torch's own would learn less."""
    model = plan.neural
    if plan.initialisation == "textbook":
        return [
            "for name, weight in self.named_parameters():",
            '    nn.init.normal_(weight, std=0 if "bias" in name else 0.01)',
        ]
    if plan.initialisation == "classic":
        tables = ["embedding"] * bool(model.embedding) + ["decoder"]
        return [f"nn.init.uniform_(self.{name}.weight, -0.1, 0.1)" for name in tables]
    embedding = f"self.embedding.weight.data *= {0.1 if model.tied else 0.7}"
    return [
        *[embedding] * bool(model.embedding),
        *["self.decoder.weight.data *= 3"] * (not model.tied),
        "self.decoder.bias.data = (COUNTS + 0.5).log()  # it begins as the unigram model",
    ]


def _embed(plan: Plan) -> str:
    if not plan.neural.embedding:
        return "F.one_hot(ids, INPUTS).float()"
    if plan.input_dropout:
        return "F.dropout(self.embedding(ids), DROPOUT, self.training)"
    return "self.embedding(ids)"


def _unknowns(plan: Plan) -> list[str]:
    if not plan.unk_replacement:
        return ["ids = text.long()"]
    return [
        "# Half of the tokens that occur once are read as <unk>, so that it learns to expect some.",
        "ids = text.long() * ((COUNTS[text] > 1) | (torch.rand(len(text)) < 0.5))",
    ]


def _starts(plan: Plan) -> list[str]:
    if plan.sampling == "random":
        return [
            "# Random sampling: the stretches are shuffled, so each starts from an empty state.",
            "order = torch.randperm(usable // TIME_STEPS)",
            "for starts in TIME_STEPS * order[: len(order) // BATCH * BATCH].view(-1, BATCH):",
            "    yield ids[offset + starts + times], False",
        ]
    return [
        "# Sequential partitioning: each row goes on where it stopped, so its state carries over.",
        "starts = usable // BATCH * torch.arange(BATCH)",
        "for n in range(usable // BATCH // TIME_STEPS):",
        "    yield ids[offset + starts + n * TIME_STEPS + times], n > 0",
    ]


def _optimizers(plan: Plan) -> list[str]:
    """As in training/optimizers.py. Biases do not decay."""
    name = "SGD" if plan.optimizer == "sgd" else "AdamW"
    options = "" if plan.optimizer == "sgd" else ", betas=(0.9, 0.99)"
    biases = '{"params": [w for w in model.parameters() if w.dim() == 1], "weight_decay": 0}'
    lines = [f"biases = {biases}"]
    if plan.optimizer not in _MATRIX_RULES:
        return [
            *lines,
            'groups = [{"params": [w for w in model.parameters() if w.dim() == 2]}, biases]',
            f"optimizers = [torch.optim.{name}(groups, RATE{options}, weight_decay=DECAY)]",
        ]
    rule, decay = plan.optimizer.title(), f"{plan.table_decay:g} * DECAY"
    return [
        *lines,
        "matrices = [w for w in model.body.parameters() if w.dim() == 2 and w.shape[1] <= 2048]",
        "tables = [w for w in model.parameters() if w.dim() == 2 and w not in set(matrices)]",
        f'groups = [{{"params": tables, "weight_decay": {decay}}}, biases]',
        f"optimizers = [torch.optim.AdamW(groups, {ADAM_SCALE} * RATE{options})]",
        f'optimizers.append({rule}(matrices, {{"lr": RATE, "weight_decay": DECAY}}))',
    ]


def _schedule(plan: Plan) -> list[str]:
    """As in training/schedule.py."""
    falling = f"max((1 - step / STEPS) / {DECAY_SHARE}, {plan.final_rate:g})"
    return [
        f"share = min(max(step / {WARM_UP_STEPS}, step / STEPS / 0.05), 1, {falling})",
        "for group in optimizer.param_groups:  # the rate rises, holds and falls",
        '    group["lr"] = share * optimizer.defaults["lr"]',
    ] * (plan.schedule == "linear")


def _differences(manifest: Manifest) -> list[str]:
    plan = manifest.plan
    possible = {
        "It draws its own starting weights, batches and dropout, so its figures differ a "
        "little.": True,
        "It starts from random weights, and the run went on from a saved model.": manifest.start,
        "Its SOAP is a plainer one, and takes each matrix by itself.": plan.optimizer == "soap",
        "It takes all its steps in one go, and the run was trained for longer "
        "afterwards.": manifest.extensions,
        "It takes as many steps as the run did, however long they last.": plan.budget.unit
        == "seconds"
        or manifest.latest.step != plan.budget.end,
        "Its batches follow each other, and in the run several series of them took "
        "turns.": plan.streams > 1,
        "It uses the full softmax, and the run trained with a sampled one.": plan.sampled_softmax,
        "It works on the CPU in float32, and the run did not.": (plan.device, plan.precision)
        != ("cpu", "float32"),
    }
    return [sentence for sentence, applies in possible.items() if applies]
