"""One model in one .safetensors file: arrays, and JSON that says how to use them.

Nothing in the file is ever run. Checkpoints are such files too; the latest also holds what
training needs in order to go on.
"""

import zlib
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from lmstudio.base.arrays import Weights
from lmstudio.base.errors import StudioError
from lmstudio.base.files import parse_json, write_bytes
from lmstudio.inference.model import TextModel
from lmstudio.models.architecture import KINDS, Architecture
from lmstudio.text.options import TextOptions
from lmstudio.text.tokenizer import Tokenizer
from lmstudio.text.vocabulary import Vocabulary
from lmstudio.training.records import Position

FORMAT = 1
ENDING = ".safetensors"
_RESUME = "resume."  # begins the names of arrays that only training needs


@dataclass(frozen=True)
class BundledText:
    """Enough to find a training text again on any machine, when it came with the app."""

    samples: tuple[str, ...]
    options: TextOptions
    seed: int
    fingerprint: str


@dataclass(frozen=True)
class Origin:
    """Where a model comes from. It names no path, since model files are passed around."""

    name: str = ""
    corpus: str = ""
    hashes: tuple[str, ...] = ()  # SHA-256 of each file that it was trained on
    text: BundledText | None = None
    step: int = 0
    seconds: float = 0.0
    valid_loss: float | None = None  # on the part of the held-out text that the curve uses


@dataclass(frozen=True)
class _Header:
    format: int
    architecture: Architecture
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    origin: Origin
    position: Position | None = None


@dataclass(frozen=True, eq=False)
class ModelFile:
    model: TextModel
    origin: Origin
    position: Position | None = None
    resume_state: Weights = field(default_factory=dict)


def write_model(path: Path, content: ModelFile) -> int:
    """Gives the number of bytes written."""
    model = content.model
    arrays = model.weights | {_RESUME + name: array for name, array in content.resume_state.items()}
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = msgspec.json.encode(
        _Header(
            FORMAT,
            model.architecture,
            model.tokenizer,
            model.vocabulary,
            content.origin,
            content.position,
        )
    ).decode()
    data = safetensors.numpy.save(arrays, {"lmstudio": header, "crc32": _checksum(header, arrays)})
    write_bytes(path, data)
    return len(data)


def read_model(path: Path) -> ModelFile:
    try:
        data = path.read_bytes()  # in one piece, since a running trainer may replace the file
        arrays = safetensors.numpy.load(data)
    except OSError as error:
        raise StudioError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise StudioError(
            f"{path} is cut off, damaged or not a model of this app. Copy or export it again."
        ) from error
    metadata = (
        msgspec.json.decode(data[8 : 8 + int.from_bytes(data[:8], "little")]).get("__metadata__")
        or {}
    )
    if "lmstudio" not in metadata:
        raise StudioError(
            f"{path} was not made by Language Model Studio. Open a model exported from it."
        )
    header = parse_json(metadata["lmstudio"], _Header, path, FORMAT)
    weights = {name: array for name, array in arrays.items() if not name.startswith(_RESUME)}
    model = TextModel(header.architecture, weights, header.tokenizer, header.vocabulary)
    if metadata.get("crc32") != _checksum(metadata["lmstudio"], arrays) or not _is_whole(model):
        raise StudioError(f"{path} is damaged or was edited. Copy or export it again.")
    state = {name.removeprefix(_RESUME): arrays[name] for name in arrays.keys() - weights.keys()}
    return ModelFile(model, header.origin, header.position, state)


def _checksum(header: str, arrays: Weights) -> str:
    checksum = zlib.crc32(header.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return f"{checksum:08x}"


def _is_whole(model: TextModel) -> bool:
    architecture = model.architecture
    if architecture.kind not in KINDS or architecture.vocabulary != len(model.vocabulary):
        return False
    if not architecture.neural:
        return len(model.weights) == 3 * architecture.order > 0
    shapes = {name: array.shape for name, array in model.weights.items()}
    return architecture.layers <= len(shapes) and shapes == architecture.shapes()
