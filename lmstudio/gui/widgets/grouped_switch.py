"""A switch of many views: a bar of groups, and in the card only the chosen group's views."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabBar, QWidget

from lmstudio.base.language import tr
from lmstudio.gui.widgets.panels import Switch


class GroupedSwitch(Switch):
    def __init__(self, groups: Mapping[str, Mapping[str, tuple[str, QWidget]]]) -> None:
        self._group_of = {key: n for n, views in enumerate(groups.values()) for key in views}
        self.offered = list(self._group_of)
        self.groups = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.groups.setObjectName("groups")
        self.groups.setAccessibleName(tr("Group of views"))
        for title in groups:
            self.groups.addTab(title)
        super().__init__({key: view for views in groups.values() for key, view in views.items()})
        self.groups.currentChanged.connect(self._open_group)

    def offer_only(self, keys: Collection[str]) -> None:
        """If the view on show goes, another of its group takes its place, or else the first."""
        self.offered, group = [key for key in self.views if key in keys], self._group_of[self.key]
        if self.key not in keys:
            self.restore(min(self.offered, key=lambda key: self._group_of[key] != group))
        self._show_bars()

    def restore(self, key: str) -> None:
        if key in self.offered:
            self.reveal(self.views[key])

    def _open_group(self, group: int) -> None:
        self.restore(next((key for key in self.offered if self._group_of[key] == group), ""))

    def _switch(self, index: int) -> None:
        self._show_bars()
        super()._switch(index)

    def _show_bars(self) -> None:
        index, group = self.bar.currentIndex(), self._group_of[self.key]
        filled = {self._group_of[key] for key in self.offered}
        with QSignalBlocker(self.bar), QSignalBlocker(self.groups):  # hiding a tab chooses another
            for key, view in self.views.items():
                self.offer(view, key in self.offered and self._group_of[key] == group)
            for n in range(self.groups.count()):
                if self.groups.isTabVisible(n) != (n in filled):
                    self.groups.setTabVisible(n, n in filled)
                    self.groups.setMinimumWidth(self.groups.sizeHint().width())
            self.bar.setCurrentIndex(index)
            self.groups.setCurrentIndex(group)
