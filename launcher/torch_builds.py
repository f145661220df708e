"""Choosing among the builds of one version of torch, and where to get it.

A build is named as in its version: "cpu" for 2.13.0+cpu. "default" is the one with no such mark,
which every package index has.
"""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from launcher import installer

PYTORCH_INDEX = "https://download.pytorch.org/whl"
DEFAULT = "default"
_DEFAULT_IS = {"linux": "cu130", "win32": "cpu", "darwin": "cpu"}


class Card(NamedTuple):
    driver: int
    capability: float


class _Cuda(NamedTuple):
    oldest_driver: int
    oldest_card: float
    newest_card: float


# From PyTorch's RELEASE.md and NVIDIA's table of minor version compatibility; the best is first.
_CUDA = {
    "cu130": _Cuda(580, 7.5, 99),
    "cu132": _Cuda(580, 7.5, 99),
    "cu126": _Cuda(528, 5.0, 9.0),
}


class Source(NamedTuple):
    build: str
    address: str = ""  # of an index; empty for wherever pip is configured to look

    def arguments(self, version: str) -> list[str]:
        wanted = f"torch==={version}" if self.build == DEFAULT else f"torch=={version}+{self.build}"
        return [wanted, "--index-url", self.address] if self.address else [wanted]


def nvidia_cards() -> list[Card]:
    """None, too, where the driver is missing or too old to answer."""
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.run(query, capture_output=True, check=True, timeout=30).stdout
        found = re.findall(rb"(?m)^(\d+)[\d.]*, *(\d+\.\d+)", listing)
        return [Card(int(driver), float(capability)) for driver, capability in found]
    return []


def suitable_builds(cards: Sequence[Card]) -> list[str]:
    """Those that can use the first card, which is the one that trains; otherwise the CPU's."""
    return [
        build
        for card in cards[:1]
        for build, needs in _CUDA.items()
        if card.driver >= needs.oldest_driver
        and needs.oldest_card <= card.capability <= needs.newest_card
    ] or ["cpu"]


def sources(builds: Sequence[str], system: str) -> list[Source]:
    """In the order of trying: PyTorch's own index only after all that pip is configured with."""
    if system == "darwin" or DEFAULT in builds:  # a Mac has one build, with its GPU's code in it
        return [Source(DEFAULT)]
    index = (os.environ.get("LMSTUDIO_TORCH_INDEX") or PYTORCH_INDEX).rstrip("/")
    return [
        *map(Source, builds),
        *([Source(DEFAULT)] if _DEFAULT_IS[system] in builds else []),
        *(Source(build, f"{index}/{build}") for build in builds),
    ]


def is_build(installed: str, build: str, system: str) -> bool:
    mark = installed.partition("+")[2]
    return build in ([mark] if mark else [DEFAULT, _DEFAULT_IS[system]])


def install(python: Path, version: str, builds: Sequence[str], system: str) -> None:
    """torch alone, so that only it can come from PyTorch's index."""
    failures, unreachable = [], set()
    for source in sources(builds, system):
        host = source.address.rpartition("/")[0]
        if host in unreachable:
            continue
        failure = installer.install(python, "--no-deps", *source.arguments(version))
        if not failure:
            return
        if not failure.not_on_offer:
            sys.exit(failure.explain())
        failures.append(failure)
        if failure.no_network and host:
            unreachable.add(host)
    if all(failure.no_network for failure in failures):
        sys.exit(installer.NO_NETWORK)
    raise NotOnOffer(
        f"The {builds[0]} build of torch {version} was not found where pip is set to look, and "
        "PyTorch's own index could not supply it."
    )


class NotOnOffer(Exception):
    pass
