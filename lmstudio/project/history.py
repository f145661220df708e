"""Undo and redo, over the settings, lists and queries of a project."""

from dataclasses import replace

from lmstudio.project.project import Project

_UNDONE = (
    *("source", "text", "insisted", "counting", "stats", "queries", "query", "reference"),
    *("training", "valid", "start", "sampling", "rivals", "scored", "assignment", "controls"),
    *("corrected", "unknown"),
)
_MOST_STEPS = 200


class History:
    def __init__(self, project: Project) -> None:
        self._states, self._place = [project], 0

    def record(self, project: Project, amend: bool = False) -> None:
        """With `amend`, it is what the last change has led to, and no step of its own."""
        last = self._states[self._place]
        if amend or all(getattr(project, name) == getattr(last, name) for name in _UNDONE):
            self._states[self._place] = project
        else:
            self._states = [*self._states[: self._place + 1], project][-_MOST_STEPS:]
            self._place = len(self._states) - 1

    def can_go(self, steps: int) -> bool:
        return 0 <= self._place + steps < len(self._states)

    def go(self, steps: int) -> Project:
        """-1 undoes and 1 redoes. Typed texts and what is on show stay as they are."""
        now, self._place = self._states[self._place], self._place + steps
        then = self._states[self._place]
        undone = {name: getattr(then, name) for name in (*_UNDONE, "checksum", "name")}
        return replace(now, drafts={}, **undone)
