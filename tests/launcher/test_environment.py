import errno
import shutil
import socket
import subprocess
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from launcher import installer, torch_builds
from launcher.environment import LONGEST_WINDOWS_PATH, place_for


def versions(environment):
    ask = "import lmstudio, onnx, torch; print(lmstudio.__version__, onnx.version, torch.version)"
    return subprocess.check_output([environment.python, "-I", "-c", ask], text=True).split()


@pytest.mark.slow
def test_a_set_up_that_failed_or_was_damaged_is_mended_by_the_next_start(
    environment, index, monkeypatch
):
    build = "2.13.0" if sys.platform == "darwin" else "2.13.0+cpu"
    index.offer("torch", "2.13.0", needs="nvidia-cublas; sys_platform == 'linux'")
    for name, version in (("torch", "2.13.0+cpu"), ("onnx", "1.0"), ("onnx", "2.0")):
        index.offer(name, version)
    (leftover := environment.path / "lib" / "python3.15" / "site-packages").mkdir(parents=True)

    with socket.socket() as deaf, monkeypatch.context() as offline:
        deaf.bind(("127.0.0.1", 0))  # ours, and it takes no connection
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        for name in ("PIP_INDEX_URL", "LMSTUDIO_TORCH_INDEX"):
            offline.setenv(name, address)
        for name, value in (("PIP_RETRIES", "1"), ("PIP_TIMEOUT", "1"), ("no_proxy", "127.0.0.1")):
            offline.setenv(name, value)
        with pytest.raises(SystemExit, match="Check the connection"):
            environment.prepare()
    assert not leftover.exists()
    assert not environment.is_ready()

    environment.prepare()
    assert versions(environment) == ["7.0", "1.0", build]
    with monkeypatch.context() as watched:
        watched.delattr(subprocess, "run")  # a later start runs nothing
        environment.prepare()

    shutil.rmtree(next(environment.path.rglob("onnx")))
    environment.prepare()
    assert versions(environment) == ["7.0", "1.0", build]

    environment.project.lock.write_text("onnx==2.0\ntorch==2.13.0\n")
    assert not environment.is_ready()


@pytest.mark.skipif(sys.platform == "darwin", reason="a Mac has one build")
def test_pytorchs_index_is_used_only_for_a_build_that_pips_own_lacks(
    index, pytorch_index, tmp_path, monkeypatch
):
    index.offer("torch", "2.13.0+cpu")
    pytorch_index("cu126").offer("torch", "2.13.0+cu126")
    monkeypatch.setenv("PIP_TARGET", str(tmp_path / "installed"))
    torch_builds.install(Path(sys.executable), "2.13.0", ["cu126"], "win32")
    assert (tmp_path / "installed" / "torch-2.13.0+cu126.dist-info").is_dir()


def test_too_little_room_is_said_before_anything_is_made(environment, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(SystemExit, match=r"has 0\.0 GB free\. Free some space"):
        environment.prepare()
    assert not environment.python.exists()


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "The disk is full"),
        (PermissionError(errno.EACCES, "Permission denied"), "can be written to"),
        (subprocess.CalledProcessError(1, "ensurepip"), "python3-venv"),
    ],
)
def test_an_environment_that_cannot_be_made_comes_with_a_remedy(
    environment, monkeypatch, error, remedy
):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(venv, "create", fail)
    with pytest.raises(SystemExit, match=remedy):
        environment.prepare()


@pytest.mark.parametrize(
    ("said", "explained"),
    [
        ("OSError: [Errno 28] No space left on device", "The disk is full"),
        ("OSError: [WinError 112] 磁盘空间不足。", "The disk is full"),
        ("ReadTimeoutError: Read timed out.", "Check the connection"),
        ("ERROR: ResolutionImpossible", "ResolutionImpossible\nThe packages could not"),
    ],
)
def test_a_failure_of_pip_is_explained(said, explained):
    assert explained in installer.Failure(said).explain()


def test_a_long_windows_path_keeps_its_environment_in_a_short_one(monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: Path("/Users/小明"))
    short, long = Path("/studio/.venv"), Path("/Downloads", "long " * 12 + "name", ".venv")
    assert (place_for(short, "win32"), place_for(long, "linux")) == (short, long)
    assert len(str(place_for(long, "win32"))) <= LONGEST_WINDOWS_PATH < len(str(long))
    assert place_for(long, "win32") != place_for(long.parent / "copy" / ".venv", "win32")
