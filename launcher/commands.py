"""The commands of run.py."""

import os
import subprocess

from launcher.environment import Environment, place_for
from launcher.installer import say
from launcher.project import Project
from launcher.pythons import become

_ON_EVERY_CORE = ("--numprocesses=logical", "--maxprocesses=6", "--dist=worksteal")


def main(arguments: list[str]) -> int:
    project = Project()
    usual = Environment(place_for(project.root / ".venv"), project)
    build = os.environ.get("LMSTUDIO_TORCH", "").strip().lower()
    try:
        if arguments[:1] == ["test"]:
            # Or each process that a test starts would compile torch from its source again.
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
            usual.prepare("dev", build)
            os.chdir(project.root)
            if subprocess.run([usual.python, "-m", "lmstudio.gui.shell.system"]).returncode:
                return 1
            given = arguments[1:] or (*_ON_EVERY_CORE, "-m", "not slow")
            become([str(usual.python), "-m", "pytest", *given])
        if arguments[:1] == ["bundle"]:
            # Apart from the usual one, which may hold gigabytes of CUDA and the user's additions.
            clean = Environment(place_for(project.root / "build" / "venv"), project)
            clean.prepare("bundle", "cpu")
            become([str(clean.python), "-P", "-m", "launcher.bundle", *arguments[1:]])
        usual.prepare("", build)
        # With -P, a student's own random.py in the current folder is not taken for Python's.
        become([str(usual.python), "-P", "-m", "lmstudio", *arguments])
    except KeyboardInterrupt:
        say("Interrupted. The next start goes on from here.")
        return 130
