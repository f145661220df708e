"""The processors that are really there, and why a GPU is not."""

import psutil

from lmstudio.base.errors import StudioError
from lmstudio.training.plan import Hardware


def cpu_memory() -> int:
    return int(psutil.virtual_memory().available)


def list_devices() -> list[Hardware]:
    """The CPU, CUDA and Apple GPU, each usable or with the reason why not. Loads torch."""
    import torch

    devices = [Hardware("cpu", "CPU", cpu_memory())]
    if torch.cuda.is_available():
        devices.append(Hardware("cuda", torch.cuda.get_device_name(), torch.cuda.mem_get_info()[0]))
    else:
        devices.append(Hardware("cuda", "CUDA GPU", missing="This build of torch has no CUDA."))
    devices.append(Hardware("mps", "Apple GPU", missing="It needs a Mac with Apple silicon."))
    return devices


def choose_device(wanted: str, devices: list[Hardware] | None = None) -> Hardware:
    devices = devices or list_devices()
    if wanted == "auto":
        return [device for device in devices if not device.missing][-1]
    chosen = next(device for device in devices if device.device == wanted)
    if chosen.missing:
        raise StudioError(
            f"The {chosen.name} cannot be used. {chosen.missing} Choose --device cpu."
        )
    return chosen


def warm_up() -> None:
    """Do torch's slow first-time imports now, so that the first run starts at once."""
    import torch

    torch.optim.SGD([torch.zeros(1, requires_grad=True)])
