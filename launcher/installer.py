"""Running pip, with whatever the user has configured for it, and explaining its failures."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

AGAIN = "then run the same command again; it goes on from where it stopped."
FULL_DISK = f"The disk is full. Free some space, {AGAIN}"
NO_NETWORK = f"The packages could not be downloaded. Check the connection or proxy, {AGAIN}"

_SIGNS_OF_A_FULL_DISK = ("Errno 28", "No space left", "WinError 112", "Disk quota exceeded")
_SIGNS_OF_NO_NETWORK = (
    "connection broken by",
    "Connection broken",
    "ConnectionError",
    "ProxyError",
    "SSLError",
    "timed out",
    "Max retries exceeded",
    "incomplete-download",
)


@dataclass(frozen=True)
class Failure:
    errors: str  # as pip wrote them

    @property
    def not_on_offer(self) -> bool:
        """pip says the same of an index that it could not reach."""
        return "No matching distribution" in self.errors and not self.full_disk

    @property
    def full_disk(self) -> bool:
        return any(sign in self.errors for sign in _SIGNS_OF_A_FULL_DISK)

    @property
    def no_network(self) -> bool:
        return any(sign in self.errors for sign in _SIGNS_OF_NO_NETWORK)

    def explain(self) -> str:
        if self.full_disk:
            return FULL_DISK
        if self.no_network:
            return NO_NETWORK
        last_words = "\n".join(self.errors.strip().splitlines()[-12:])
        return f"{last_words}\nThe packages could not be installed. Mend what pip says, {AGAIN}"


def install(python: Path, *arguments: str | Path) -> Failure | None:
    """Nothing is built from source, and modules are compiled only when they are first used."""
    options = ("--only-binary=:all:", "--no-compile", "--no-user", "--disable-pip-version-check")
    done = subprocess.run(
        [python, "-P", "-m", "pip", "install", *options, *arguments],
        stdout=2,  # progress stays in sight, and out of the way of --json
        stderr=subprocess.PIPE,
        env=own_variables() | {"PYTHONIOENCODING": "utf-8:replace"},
    )
    return Failure(done.stderr.decode(errors="replace")) if done.returncode else None


def require(python: Path, *arguments: str | Path) -> None:
    if failure := install(python, *arguments):
        sys.exit(failure.explain())


def own_variables() -> dict[str, str]:
    """Without those that would make packages from elsewhere look installed."""
    return {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
