"""The processors that are really there, and why a GPU is not."""

import functools
import math
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from lmstudio.base.allocator import return_freed_memory
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.training.plan import Hardware


def cpu_memory() -> int:
    return int(psutil.virtual_memory().available)


def list_devices() -> list[Hardware]:
    """The CPU, CUDA and Apple GPU, each usable or with the reason why not. Loads torch."""
    return [_cpu(), _cuda(), _mps()]


def choose_device(wanted: str, devices: list[Hardware] | None = None) -> Hardware:
    """`auto` never picks an Apple GPU here: planning/apple.py first times it on the network."""
    devices = devices or ([_cpu()] if wanted == "cpu" else list_devices())
    if wanted == "auto":
        return [device for device in devices if not device.missing and device.device != "mps"][-1]
    chosen = next(device for device in devices if device.device == wanted)
    if chosen.missing:
        cause = tr("The {name} cannot be used. {missing}", name=chosen.name, missing=chosen.missing)
        raise StudioError(cause, tr("Train on the processor."), device="cpu")
    return chosen


def release_memory() -> None:
    """Hand back what the allocators have kept, after a run or after running out of memory."""
    return_freed_memory()
    cuda = getattr(sys.modules.get("torch"), "cuda", None)  # another thread may be importing it
    if cuda and cuda.is_initialized():
        cuda.empty_cache()


@functools.cache
def cpu_cores() -> int:
    """torch counts real cores and heeds OMP_NUM_THREADS, but not a container's quota."""
    import torch

    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(torch.get_num_threads(), math.ceil(int(quota) / int(period)))
    return torch.get_num_threads()


def _cpu() -> Hardware:
    import torch

    abilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    # Only x86 has a fused bfloat16 LSTM, and oneDNN may have been told to leave it alone.
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    bfloat16 = (
        bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
        and torch.backends.mkldnn.is_available()
        and any(word in limit for word in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
    )
    name = str(abilities.get("cpu_name") or platform.processor()).strip()
    name = f"CPU ({name})" if name and name != "Unknown" else "CPU"
    return Hardware("cpu", name, cpu_memory(), bfloat16, cores=cpu_cores())


def _cuda() -> Hardware:
    import torch

    if not torch.backends.cuda.is_built():
        reason = tr("This is a CPU build of torch. See “A GPU” in the manual's page on installing.")
    elif not torch.cuda.is_available():
        hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        reason = (
            tr("CUDA_VISIBLE_DEVICES hides every GPU.")
            if hidden
            else tr("torch finds no NVIDIA GPU, or the driver is too old for this build of torch.")
        )
    else:
        try:
            torch.ones(1, device="cuda").item()  # fails if this build lacks code for the card
            card = torch.cuda.get_device_properties(torch.cuda.current_device())
            cached = torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
            free = torch.cuda.mem_get_info()[0] + cached
            return Hardware(
                "cuda", card.name, free, card.major >= 8, cores=card.multi_processor_count
            )
        except RuntimeError as error:
            reason = tr("It does not answer ({error}).", error=str(error).splitlines()[0])
    return Hardware("cuda", "CUDA GPU", missing=reason)


def _mps() -> Hardware:
    import torch

    if torch.backends.mps.is_available():
        try:
            torch.ones(1, device="mps").item()  # a virtual Mac reports a GPU that it cannot use
            memory = min(torch.mps.recommended_max_memory(), cpu_memory())
            return Hardware("mps", "Apple GPU", memory)
        except RuntimeError as error:
            reason = tr("It does not answer ({error}).", error=str(error).splitlines()[0])
    elif platform.system() != "Darwin":
        reason = tr("It needs a Mac with Apple silicon.")
    elif not torch.backends.mps.is_built():
        reason = tr("This build of torch has no Metal support.")
    else:
        reason = tr("It needs Apple silicon and a newer macOS.")
    return Hardware("mps", "Apple GPU", missing=reason)
