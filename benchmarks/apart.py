"""Running each measurement in a process of its own, so that none inherits another's tuning."""

import importlib
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil


def apart(function, *arguments, **named):
    """What `function`, a name such as "plain.classic", returns, and the process's peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, function, arguments, named).result()


def _call(function, arguments, named):
    module, name = function.split(".")
    result = getattr(importlib.import_module(f"benchmarks.{module}"), name)(*arguments, **named)
    return result | {"memory": peak_memory()}


def peak_memory():
    if (status := Path("/proc/self/status")).exists():
        return 1024 * int(status.read_text().split("VmHWM:")[1].split()[0])
    memory = psutil.Process().memory_info()
    return getattr(memory, "peak_wset", memory.rss)  # macOS has only the present figure


def machine(device):
    """Its name, and the operations per second of the fastest large matrix product it can make."""
    import torch

    from lmstudio.training.hardware.devices import choose_device

    hardware = choose_device(device)
    size = 1024 if device == "cpu" else 8192

    def peak(matrix):
        best = 0.0
        for _ in range(40):
            began = time.perf_counter()
            float((matrix @ matrix)[0, 0])
            best = max(best, 2 * size**3 / (time.perf_counter() - began))
        return best

    matrix = torch.randn(size, size, device=device)
    torch.set_float32_matmul_precision("highest" if device == "cpu" else "high")  # as cuDNN has it
    peaks = {"float32": peak(matrix)}
    if hardware.bfloat16:
        peaks["bfloat16"] = peak(matrix.bfloat16())
    if device == "cpu":
        peaks["float32"] = max(peaks["float32"], peak(np.asarray(matrix)))
    return {"name": f"{hardware.name}, {hardware.cores} cores, torch {torch.__version__}", **peaks}
