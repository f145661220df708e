"""From files to torch modules. A model's weights are in memory once, whatever is built on them."""

import copy
import functools
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from lmstudio.base.arrays import Weights
from lmstudio.base.errors import StudioError
from lmstudio.base.hub import Published, weight_files
from lmstudio.base.language import tr
from lmstudio.models.neural.architecture import Shapes
from lmstudio.models.pretrained.checking import (
    MAPS_FILES,
    check_config,
    damaged,
    no_safetensors,
    require_memory,
    unfit_adapters,
)
from lmstudio.text.tokenizers.pretrained import LOADING

WRAPPED = "base_model.model."  # begins every name in a model that peft has wrapped
_ADAPTER = ".default"  # peft's name for a model's only adapter, which its files leave out


def module_of(base: Published, rank: int, weights: Weights, device: str = "cpu") -> Any:
    """A transformers model of the caller's own, with these adapters over the shared weights."""
    with LOADING:
        if not rank:
            return shallow_copy(_published(base))
        if {name: array.shape for name, array in weights.items()} != adapter_shapes(base, rank):
            raise unfit_adapters(base)
        adapted = _adapted(base, rank)
    own = {
        id(parameter): nn.Parameter(torch.tensor(weights[name], device=device))
        for name, parameter in adapters_of(adapted).items()
    }
    return shallow_copy(adapted.get_base_model(), device, own)


def merged(base: Published, adapters: Weights) -> Iterator[tuple[str, torch.Tensor]]:
    """Every parameter, with W + 2 B A in place of each matrix W that has an adapter."""
    module = module_of(base, 0, {})
    for name, parameter in module.named_parameters():
        layer, tensor = name.removesuffix(".weight"), parameter.detach()
        if f"{layer}.lora_A.weight" in adapters:
            a, b = (torch.tensor(adapters[f"{layer}.lora_{part}.weight"]) for part in "AB")
            linear = isinstance(module.get_submodule(layer), nn.Linear)  # GPT-2's are transposed
            tensor = tensor.addmm(b, a, alpha=2) if linear else tensor.addmm(a.T, b.T, alpha=2)
        yield name, tensor


def shallow_copy(module: Any, device: str = "cpu", own: dict[int, Any] | None = None) -> Any:
    """A copy whose parameters, but for its `own`, are views of the original's."""
    shared = {id(p): nn.Parameter(p.detach().to(device), False) for p in module.parameters()}
    return copy.deepcopy(module, shared | (own or {})).to(device)


def adapters_of(module: nn.Module) -> dict[str, nn.Parameter]:
    """Under the names that they have in the model itself, outside peft's wrapper."""
    return {
        name.removeprefix(WRAPPED).replace(_ADAPTER, ""): parameter
        for name, parameter in module.named_parameters()
        if parameter.requires_grad
    }


def adapter_shapes(base: Published, rank: int) -> Shapes:
    with LOADING:
        return {name: tuple(p.shape) for name, p in adapters_of(_adapted(base, rank)).items()}


def adapter_config(base: Published, rank: int) -> Any:
    with LOADING:
        return copy.deepcopy(_adapted(base, rank).active_peft_config)


def forget_weights() -> None:
    """Lets go of the weights, once nothing that was built on them is left."""
    _published.cache_clear()
    _adapted.cache_clear()


@functools.lru_cache(2)
def _published(base: Published) -> Any:
    folder = base.folder()
    config, parameters, attention = check_config(base, folder)
    if not (files := [folder / name for name in weight_files(folder)]):
        raise no_safetensors(base)
    require_memory(base, parameters, sum(path.stat().st_size for path in files if path.is_file()))
    from transformers import AutoModelForCausalLM

    try:
        model, report = AutoModelForCausalLM.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            attn_implementation=attention,
            use_safetensors=True,
            use_kernels=False,  # they are code from the hub
            disable_mmap=not MAPS_FILES,
            local_files_only=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except MemoryError:
        raise
    except Exception as error:
        raise damaged(base) from error
    if report["missing_keys"]:  # transformers would fill them with random numbers
        raise damaged(base)
    return model.eval().requires_grad_(False)


@functools.lru_cache(2)
def _adapted(base: Published, rank: int) -> Any:
    model = shallow_copy(_published(base))
    import peft
    from transformers.pytorch_utils import Conv1D

    reading = set(model.get_decoder().modules())  # some models have layers for pictures too
    config = peft.LoraConfig(
        task_type="CAUSAL_LM",
        r=rank,
        lora_alpha=2 * rank,
        target_modules="all-linear",
        exclude_modules=[
            name
            for name, part in model.named_modules()
            if isinstance(part, nn.Linear) and part not in reading
        ],
        fan_in_fan_out=any(isinstance(part, Conv1D) for part in model.modules()),
    )
    try:
        return peft.get_peft_model(model, config).eval()
    except ValueError as error:
        raise StudioError(
            tr("{title} has layers that LoRA cannot adapt.", title=base.title),
            tr("Fine-tune another model."),
        ) from error
