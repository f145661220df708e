"""Where a pretrained model's files are: in the Hugging Face cache, or in a folder. No network."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.places import HUB_PREFIX, is_address

CONFIG, WEIGHTS, SHARDS = "config.json", "model.safetensors", "model.safetensors.index.json"
VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt", "tokenizer.model", "spiece.model")
_PART = r"\w(?:[\w.-]{0,94}\w)?"
_ADDRESS = re.compile(
    rf"(?:hf:\s*)?(?:https?://[^/]+/)?((?:{_PART}/)?{_PART})(?:@({_PART}))?/?", re.ASCII | re.I
)
_SAMPLED = 1 << 20  # bytes from each end of a file of weights


class NotDownloaded(StudioError):
    def __init__(self, published: "Published") -> None:
        self.published = published
        super().__init__(
            tr("The pretrained model {name} is not on this computer.", name=published.name),
            tr("Open {address} to download it.", address=published.address),
        )


@dataclass(frozen=True)
class Published:
    """A pretrained model as others made it."""

    name: str  # OWNER/NAME on the hub, or the absolute path of a folder
    revision: str = ""  # the hub's commit, or a digest of a folder; empty means any

    @classmethod
    def named(cls, typed: str) -> "Published":
        """From hf:OWNER/NAME, with or without the prefix and @REVISION, or from its web page."""
        found = _ADDRESS.fullmatch(typed.strip().replace("\\", "/"))
        if not found or ".." in found[0] or "--" in found[1]:
            raise StudioError(
                tr(
                    "“{typed}” is not the name of a model on the Hugging Face hub.",
                    typed=typed[:200],
                ),
                tr("Write it as hf:OWNER/NAME, such as hf:distilbert/distilgpt2."),
            )
        return cls(found[1], found[2] or "")

    @classmethod
    def at(cls, path: Path) -> "Published":
        return cls.named(str(path)) if is_address(path) else cls(str(path.absolute()))

    @property
    def on_hub(self) -> bool:
        return not re.match(r"[/\\]|[A-Za-z]:", self.name)  # a path of any system

    @property
    def address(self) -> str:
        if not self.on_hub:
            return self.name
        return HUB_PREFIX + self.name + (f"@{self.revision}" if self.revision else "")

    @property
    def title(self) -> str:
        return re.split(r"[/\\]", self.name)[-1]

    @property
    def cache(self) -> Path:
        """Holds blobs/, refs/ and snapshots/, as the hub's documentation lays them out."""
        from huggingface_hub import constants

        return Path(constants.HF_HUB_CACHE, "--".join(["models", *self.name.split("/")]))

    def snapshot(self) -> Path | None:
        """A whole download of this revision."""
        snapshots, ref = self.cache / "snapshots", self.cache / "refs" / (self.revision or "main")
        commit = ref.read_text().strip() if ref.is_file() else self.revision
        others = [] if self.revision else sorted(snapshots.glob("*"))
        return next(filter(_is_whole, [snapshots / commit, *others]), None)

    def folder(self) -> Path:
        if self.on_hub:
            if not (snapshot := self.snapshot()):
                raise NotDownloaded(self)
            return snapshot
        folder = Path(self.name)
        if not (folder / CONFIG).is_file() or self.revision not in ("", _digest(folder)):
            raise StudioError(
                tr(
                    "The pretrained model that was in {folder} is gone or has changed.",
                    folder=folder,
                ),
                tr("Put the original back there."),
            )
        return folder

    def pinned(self) -> "Published":
        """With the revision that is here now."""
        folder = self.folder()
        return Published(self.name, folder.name if self.on_hub else _digest(folder))


def is_pretrained(path: Path) -> bool:
    """Many folders have a config.json, but only a model's names a type of model."""
    try:
        return is_address(path) or b'"model_type"' in (path / CONFIG).read_bytes()
    except (OSError, ValueError):
        return False


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


def weight_files(folder: Path) -> list[str]:
    """Empty unless all the weights are safetensors, the one format that cannot hold code."""
    if (folder / WEIGHTS).is_file():
        return [WEIGHTS]
    try:
        index = msgspec.json.decode((folder / SHARDS).read_bytes(), type=_Index)
    except (OSError, msgspec.DecodeError):
        return []
    names = sorted(set(index.weight_map.values()))
    return names if all(re.fullmatch(r"[\w.-]+\.safetensors", name) for name in names) else []


def _is_whole(folder: Path) -> bool:
    weights = weight_files(folder)
    has_tokenizer = any((folder / name).is_file() for name in VOCABULARIES)
    return (
        bool(weights) and has_tokenizer and all((folder / n).is_file() for n in (CONFIG, *weights))
    )


def _digest(folder: Path) -> str:
    """Training changes every part of the weights, so their ends tell two models apart."""
    digest = hashlib.sha256()
    for path in filter(Path.is_file, (folder / name for name in weight_files(folder))):
        with path.open("rb") as file:
            digest.update(file.read(_SAMPLED))
            file.seek(max(path.stat().st_size - _SAMPLED, 0))
            digest.update(file.read())
    return digest.hexdigest()[:40]
