"""Fetching a model from the Hugging Face hub into its usual cache, and deleting it from there."""

import errno
import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from lmstudio.base.display import byte_size
from lmstudio.base.errors import StudioError
from lmstudio.base.hub import CONFIG, SHARDS, VOCABULARIES, WEIGHTS, Published, weight_files
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.models.pretrained.checking import damaged, no_safetensors, outline, require_memory

_TOKENIZER_FILES = (
    *VOCABULARIES,
    "merges.txt",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)
_PIECE = 1 << 18  # bytes between two chances to cancel


def fetch(base: Published) -> Task[None]:
    """Uses the network only for a model of the hub that is not here yet."""
    if not base.on_hub or base.snapshot():
        return
    yield Progress(tr("Looking up {title}", title=base.title))
    import huggingface_hub as hub
    from huggingface_hub import utils

    utils.disable_progress_bars()
    utils.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    with _explained(base):
        info = hub.HfApi().model_info(base.name, revision=base.revision or None, timeout=15)
        offered = {file.rfilename for file in info.siblings or ()}

        def get(name: str, revision: str | None = info.sha) -> Path:
            return Path(hub.hf_hub_download(base.name, name, revision=revision))

        if CONFIG not in offered:
            raise StudioError(
                tr("{name} is not a model in the format of transformers.", name=base.name),
                tr("Choose another."),
            )
        folder = get(CONFIG, base.revision or None).parent  # by name, so that the cache notes it
        yield Progress(tr("Checking {title}", title=base.title))
        require_memory(base, outline(base, folder).parameters)
        if WEIGHTS not in offered and SHARDS in offered:
            get(SHARDS)
        if not (weights := [WEIGHTS] if WEIGHTS in offered else weight_files(folder)):
            raise no_safetensors(base)
        if not offered.intersection(VOCABULARIES):
            raise StudioError(
                tr("{name} comes without a tokenizer.", name=base.name), tr("Choose another model.")
            )
        urls = {name: hub.hf_hub_url(base.name, name, revision=info.sha) for name in weights}
        wanted = {
            name: hub.get_hf_file_metadata(url)
            for name, url in urls.items()
            if not (folder / name).is_file()
        }
        total, done = sum(file.size or 0 for file in wanted.values()), 0
        _require_space(base, total - sum(_size(_partial(base, file)) for file in wanted.values()))
        for name in sorted(offered.intersection(_TOKENIZER_FILES)):
            get(name)
            yield Progress(tr("Downloading {title}", title=base.title), 0)
        for name, file in wanted.items():
            for arrived in _fetch_blob(base, urls[name], file):
                label = tr(
                    "Downloading {title}: {done} of {total}",
                    title=base.title,
                    done=byte_size(done + arrived),
                    total=byte_size(total),
                )
                yield Progress(label, (done + arrived) / max(total, 1))
            done += file.size or 0
            if not get(name).is_symlink():  # without links, as on Windows, the hub made a copy
                _partial(base, file).with_suffix("").unlink(missing_ok=True)


def _fetch_blob(base: Published, url: str, file: Any) -> Iterator[int]:
    """The hub's own download cannot be cancelled, and after a break it starts again from nothing.

    So the weights are put where it would put them, and it only links them.
    """
    partial = _partial(base, file)
    if (blob := partial.with_suffix("")).is_file():
        return
    partial.parent.mkdir(parents=True, exist_ok=True)
    lock = base.cache.parent / ".locks" / base.cache.name / f"{file.etag}.lock"
    with filelock.FileLock(lock, timeout=0, thread_local=False):
        while (before := _size(partial)) < file.size:
            try:
                yield from _append(url, partial)
            except _network_errors():
                if _size(partial) <= before:
                    raise
            if _size(partial) <= before:
                raise ConnectionError
        digest = hashlib.sha256()
        with partial.open("rb") as whole:
            while piece := whole.read(_PIECE * 16):
                digest.update(piece)
                yield file.size
        # The tag of a large file is its SHA-256.
        if _size(partial) != file.size or (
            len(file.etag) == 64 and digest.hexdigest() != file.etag
        ):
            partial.unlink()
            raise StudioError(
                tr("{title} arrived damaged, so it was not kept.", title=base.title),
                tr("Try again."),
            )
        partial.replace(blob)


def _append(url: str, partial: Path) -> Iterator[int]:
    from huggingface_hub import constants, get_session
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if start := _size(partial):
        headers["Range"] = f"bytes={start}-"
    with get_session().stream(
        "GET",
        url,
        headers=headers,
        timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
        follow_redirects=True,
    ) as response:
        hf_raise_for_status(response)
        with partial.open("ab" if response.status_code == 206 else "wb") as file:
            for piece in response.iter_bytes(_PIECE):
                file.write(piece)
                yield file.tell()


def _partial(base: Published, file: Any) -> Path:
    if not file.size or not re.fullmatch(r"[\w-]+", file.etag or ""):
        raise damaged(base)
    return base.cache / "blobs" / f"{file.etag}.incomplete"


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):  # a running download renames its files
        return path.stat().st_size if path.is_file() else 0
    return 0


def _require_space(base: Published, needed: int) -> None:
    if needed > (free := shutil.disk_usage(base.cache).free):
        raise StudioError(
            tr(
                "{title} needs {needed} of disk space, and {free} is free.",
                title=base.title,
                needed=byte_size(needed),
                free=byte_size(free),
            ),
            tr("Free some space, or choose a smaller model."),
        )


def _network_errors() -> tuple[type[Exception], ...]:
    import httpx2
    from huggingface_hub.errors import LocalEntryNotFoundError

    return httpx2.RequestError, ConnectionError, LocalEntryNotFoundError


@contextmanager
def _explained(base: Published) -> Iterator[None]:
    from huggingface_hub import errors

    # A ValueError comes from the sign-in page of a hotel's network.
    unreachable: tuple[type[Exception], ...] = (*_network_errors(), ValueError)
    try:
        yield
    except errors.GatedRepoError as error:
        raise StudioError(
            tr(
                "{name} is gated: its makers give it only to those who accept their terms.",
                name=base.name,
            ),
            tr(
                "Accept them on its web page and put your access token in HF_TOKEN, or choose an "
                "open model."
            ),
        ) from error
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        raise StudioError(
            tr("The hub has no public model named {address}.", address=base.address),
            tr("Check the spelling."),
        ) from error
    except errors.HfHubHTTPError as error:
        raise StudioError(
            tr(
                "The hub refused {name} (status {status_code}).",
                name=base.name,
                status_code=error.response.status_code,
            ),
            tr("Check the name, or try again later."),
        ) from error
    except filelock.Timeout as error:
        raise StudioError(
            tr("{title} is already being downloaded.", title=base.title),
            tr("Wait until that has ended."),
        ) from error
    except unreachable as error:
        raise StudioError(
            tr(
                "{title} could not be downloaded, because the hub cannot be reached.",
                title=base.title,
            ),
            tr("Check the connection, or name a mirror in HF_ENDPOINT. What has arrived is kept."),
        ) from error
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise StudioError(
                tr("The disk became full while {title} was being downloaded.", title=base.title),
                tr("Free some space and try again. What has arrived is kept."),
            ) from error
        raise StudioError(
            tr(
                "Could not write to {parent}: {reason}.",
                parent=base.cache.parent,
                reason=error.strerror or error,
            ),
            tr("Check that folder, or name another in HF_HOME."),
        ) from error


def space_taken(base: Published) -> int:
    """In bytes, also by a download that is not finished."""
    files = {path.resolve() for path in base.cache.rglob("*")}
    return sum(map(_size, files))


def forget() -> None:
    """Lets go of all that was read from the files, which may be mapped into memory."""
    from lmstudio.models.pretrained.loading import forget_weights

    forget_weights()


def delete(base: Published) -> None:
    """Every revision in the cache. A folder of the user's own is never deleted."""
    if not base.on_hub or not base.cache.is_dir():
        return
    from huggingface_hub import scan_cache_dir

    forget()
    cache = scan_cache_dir(base.cache.parent)  # it knows which blobs other models share
    own = [repo for repo in cache.repos if repo.cache_id == f"model/{base.name}"]
    cache.delete_revisions(*(each.commit_hash for repo in own for each in repo.revisions)).execute()
    shutil.rmtree(base.cache, ignore_errors=True)
    if base.cache.exists():
        raise StudioError(
            tr("Some files of {title} are in use, and could not be deleted.", title=base.title),
            tr("Start the app again, and delete it before using it."),
        )
