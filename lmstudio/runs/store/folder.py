"""A run on the disk. docs/run-format.md describes its files."""

import dataclasses
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from lmstudio.base.errors import StudioError
from lmstudio.base.files import (
    InUse,
    damaged,
    json_bytes,
    move,
    parse_json,
    partial_in,
    replacing,
    write_bytes,
    write_failure,
    write_json,
    writing,
)
from lmstudio.base.language import tr
from lmstudio.base.places import home, is_address
from lmstudio.runs.store.checks import check_manifest
from lmstudio.runs.store.manifest import Manifest
from lmstudio.runs.store.migrations import FORMAT, baselines_from_1, manifest_from_1, parse_stored
from lmstudio.runs.store.model_file import ENDING, ModelFile, model_bytes
from lmstudio.text.reading.portable import found_address, stored_address
from lmstudio.training.baselines import Baseline

CHECKPOINTS = ("best", "latest")


@dataclass(frozen=True)
class Notes:
    """The user's own words. They have a file of their own, which training never writes."""

    name: str = ""
    text: str = ""


@dataclass(frozen=True)
class _Baselines:
    baselines: tuple[Baseline, ...]
    format: int = FORMAT


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def manifest_path(self) -> Path:
        return self.path / "run.json"

    def checkpoint(self, which: str) -> Path:
        return self.path / f"{which}{ENDING}"

    def moment(self, step: int) -> Path:
        return self.path / f"step-{step}{ENDING}"

    @property
    def snapshots_path(self) -> Path:
        return self.path / f"embeddings{ENDING}"

    def stamp(self) -> tuple[int, ...]:
        """Changes whenever any process saves the run or its notes."""
        try:
            return tuple(file.stat().st_mtime_ns for file in sorted(self.path.glob("*.json")))
        except OSError:
            return ()

    def read_manifest(self) -> Manifest:
        try:
            data = self.manifest_path.read_bytes()
        except OSError as error:
            raise StudioError(
                tr(
                    "There is no run at {path} (run.json: {reason}).",
                    path=self.path,
                    reason=error.strerror,
                ),
                tr("Name a folder that training made."),
            ) from error
        manifest = parse_stored(data, Manifest, self.manifest_path, manifest_from_1)
        try:
            check_manifest(manifest)
        except StudioError as error:
            raise damaged(self.manifest_path, error.cause) from error
        return self._with_start(manifest, found_address)

    def _with_start(self, manifest: Manifest, change: Callable[[str, Path], str]) -> Manifest:
        """run.json does not tell where the model lay that the run went on from."""
        if not manifest.start or is_address(manifest.start):
            return manifest
        return dataclasses.replace(manifest, start=change(manifest.start, self.manifest_path))

    def save(
        self, manifest: Manifest, checkpoints: dict[str, ModelFile], snapshots: bytes = b""
    ) -> None:
        """Nothing moves into place until all is written, and run.json moves last."""
        files = {self.checkpoint(which): model_bytes(each) for which, each in checkpoints.items()}
        if snapshots:
            files[self.snapshots_path] = snapshots
        files[self.manifest_path] = json_bytes(self._with_start(manifest, stored_address))
        with ExitStack() as pending:
            for path, data in reversed(files.items()):
                file = pending.enter_context(replacing(path))
                file.write(data)
                file.flush()

    def read_notes(self) -> Notes:
        path = self.path / "notes.json"
        try:
            return parse_json(path.read_bytes(), Notes, path)
        except OSError:
            return Notes()
        except StudioError:  # the model must still open, and the user's words are still theirs
            return Notes(text=path.read_text("utf-8", "replace"))

    def change_notes(self, **changes: str) -> Notes:
        """The other field stays as it is on the disk, where another window may have changed it."""
        notes = replace(self.read_notes(), **changes)
        write_json(self.path / "notes.json", notes)
        return notes

    def read_baselines(self) -> tuple[Baseline, ...]:
        path = self.path / "baselines.json"
        try:
            return parse_stored(path.read_bytes(), _Baselines, path, baselines_from_1).baselines
        except (OSError, StudioError):
            return ()  # they can always be counted again

    def write_baselines(self, baselines: tuple[Baseline, ...]) -> None:
        write_json(self.path / "baselines.json", _Baselines(baselines))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Only one process trains a run. The system frees the lock if that process dies."""
        lock = FileLock(self.path / ".lock", timeout=0.2, thread_local=False)
        with writing(self.path):
            try:
                held = lock.acquire()
            except Timeout:
                cause = tr("{path} is being trained by another process.", path=self.path)
                raise StudioError(cause, tr("Stop that one first.")) from None
        with held:
            yield

    def is_locked(self) -> bool:
        """Whether some process is training it now."""
        try:
            with FileLock(self.path / ".lock", timeout=0, thread_local=False):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def require_unused(self) -> None:
        with writing(self.path):
            taken = os.path.lexists(self.path) and (
                not self.path.is_dir() or any(file.name != ".lock" for file in self.path.iterdir())
            )
        if taken:
            raise StudioError(
                tr("{path} already exists, and a run never overwrites anything.", path=self.path),
                tr("Choose another folder, or go on with that run."),
                out=None,
                resume=None,
            )

    @contextmanager
    def creating(self) -> Iterator["RunFolder"]:
        """Gives a folder to fill, which then appears whole or not at all."""
        if self.path.is_dir():  # the user's own empty folder stays the same folder
            with self.locked():
                self.require_unused()
                yield self
            return
        staging = partial_in(self.path.parent)
        try:
            staging.mkdir(parents=True)
            yield RunFolder(staging)
            self.require_unused()
            try:
                move(staging, self.path)
            except InUse:  # a scanner is reading one of the new files, which pins their folder
                self.path.mkdir()
                for file in sorted(staging.iterdir(), key=lambda file: file.name == "run.json"):
                    write_bytes(self.path / file.name, file.read_bytes())
        except OSError as error:
            raise write_failure(self.path, error) from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def move_to_trash(self) -> None:
        from send2trash import send2trash

        with self.locked():  # refuses while it is being trained; Windows cannot move a held lock
            pass
        try:
            send2trash(self.path)
        except OSError as error:
            raise StudioError(
                tr("Could not move {path} to the trash ({error}).", path=self.path, error=error),
                tr("Delete the folder by hand."),
            ) from error


def runs_directory() -> Path:
    return home() / "runs"


def new_run_folder(kind: str) -> RunFolder:
    """Named by date and kind of model. A name that the user typed is never part of a path."""
    stamp = datetime.now().strftime("%Y%m%d-%H%M%S")
    return RunFolder(
        runs_directory() / f"{stamp}-{re.sub('[^a-z]', '-', kind)}-{secrets.token_hex(2)}"
    )
