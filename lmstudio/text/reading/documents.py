"""The documents of some files, with their fields, and the blocks that their text is stored in."""

import bisect
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lmstudio.base.arrays import Bools, Ints
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.text.reading.fields.edits import Edit
from lmstudio.text.reading.fields.field import BLANK, Field, tidied
from lmstudio.text.reading.fields.own import FILE, OwnFields, without_ending
from lmstudio.text.reading.file import File as File
from lmstudio.text.reading.formats.tables.table import caseless, find_name, listed


class Documents:
    """Every document of some files, numbered in order. Where a filter has left only those that are
    `kept`, the fields are still those of all: their `own`, a table's `about` them, and `edits`."""

    def __init__(
        self,
        files: Sequence[File],
        own: OwnFields | None = None,
        about: Mapping[str, list[str]] | None = None,
        edits: Sequence[Edit] = (),
        kept: Ints | None = None,
        group: str | None = None,
    ) -> None:
        counts = [file.documents for file in files]
        self.file_starts: Ints = np.cumsum([0, *counts])  # [files + 1] each one's first document
        self.files: Ints = np.repeat(np.arange(len(files), dtype=np.int32), counts)  # [documents]
        self.are_rows: Bools = np.repeat([bool(file.rows) for file in files], counts)  # [documents]
        self.own, self.about, self.edits = own or OwnFields(files), about or {}, edits
        self.kept: Ints = np.arange(len(self.files)) if kept is None else kept
        self._with_given: dict[str, Field] = {}
        self.grouped_by = self.field_named(group, "group") if group else None

    def __len__(self) -> int:
        return len(self.files)

    def name(self, document: int) -> str:
        return self.own.name(self.kept[document])

    @functools.cached_property
    def given(self) -> list[str]:
        """The fields that the user has added or changed."""
        spellings = {caseless(name): name for name in self.own.names}
        names = [*self.about, *(name for name, _, _ in self.edits)]
        return list(dict.fromkeys(spellings.setdefault(caseless(name), name) for name in names))

    @functools.cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys([*self.given, *self.own.names]))

    @functools.cached_property
    def telling_fields(self) -> list[str]:
        """Without those from names and folders that say nothing, or no more than the file does."""
        if len(self.own.files) == 1:
            idle = set(self.own.of_files[0]) - set(self.own.columns)
        else:
            idle = {"name1"} if "name2" not in self.own.names else set()
            idle |= {"folder"} if len({file.folder for file in self.own.files}) == 1 else set()
        idle -= {*self.given, *self.own.columns, self.grouped_by}
        return [name for name in self.fields if name not in idle] or [FILE]

    def field_named(self, wanted: str, setting: str) -> str:
        """In any letter case. A table's column may be given by its number."""
        shown = next((file.preview.names for file in self.own.files if file.preview), ())
        if wanted not in self.fields and (number := find_name(shown, wanted)) is not None:
            wanted = shown[number] if wanted.isdecimal() else wanted
        if (found := find_name(self.fields, wanted, numbered=False)) is None:
            raise StudioError(
                tr("There is no field “{name}”.", name=wanted),
                tr("Choose one of {names}.", names=listed(self.fields, 30)),
                **{setting: None},
            )
        return self.fields[found]

    def field(self, name: str) -> Field:
        """One of `fields`. Its `ordered()` has only the values in use, in their natural order."""
        whole = self._whole_field(name)
        return whole if len(whole.of) == len(self) else whole.take(self.kept)

    def value(self, name: str, document: int) -> str:
        if name not in self.given:
            return self.own.cell(name, self.kept[document])
        whole = self._whole_field(name)
        return whole.names[int(whole.of[self.kept[document]])]

    def meeting(self, condition: str, among: Bools | None = None, setting: str = "where") -> Bools:
        """[documents] for which FIELD=VALUE holds. It is a mistake if none `among` them does."""
        name, sign, wanted = condition.replace("＝", "=").partition("=")
        if not sign:
            raise StudioError(
                tr("“{condition}” names no field and value.", condition=condition),
                tr("Write FIELD=VALUE, with one of {names}.", names=listed(self.fields, 30)),
                **{setting: None},
            )
        name = self.field_named(name.strip(), setting)
        own, among = self.field(name), np.ones(len(self), bool) if among is None else among
        found = own.matching(wanted)
        if name == FILE and not found.all():  # with its folders and its ending, or without
            last = [each.rpartition("/")[2] for each in own.names]
            for names in (last, map(without_ending, last)) if ".." not in wanted else ():
                found |= own.renamed(names).matching(wanted)
        if not (found & among).any():
            left = own.take(np.flatnonzero(among)[:20_000]).ordered().names
            raise StudioError(
                tr("No document is left with {name} “{value}”.", name=name, value=wanted.strip()),
                tr("Choose from {choices}.", choices=listed(left)),
                **{setting: None},
            )
        return found

    @functools.cached_property
    def grouping(self) -> Field:
        name, own = self.grouped_by, self.own
        if not name:
            return own.usual_groups.take(self.kept).ordered()
        whole = self._whole_field(name)
        if name in own.columns and name not in self.given and not all(f.rows for f in own.files):
            edges = zip(own.files, own.starts, own.starts[1:], strict=False)
            parts = [
                whole.take(np.arange(a, b)).ordered() if f.rows else f.name for f, a, b in edges
            ]
            whole = own.joined(parts, in_order=True, apart=True)  # a book has no columns
        return whole.take(self.kept).ordered()

    @property
    def groups(self) -> Ints:
        """[documents] into `group_names`."""
        return self.grouping.of

    @property
    def group_names(self) -> tuple[str, ...]:
        return self.grouping.names

    def group(self, document: int) -> str:
        return self.group_names[int(self.groups[document])]

    @functools.cached_property
    def by_date(self) -> Ints | None:
        """[documents] from the oldest on, or None if they stand so already."""
        if self.own.by_date is None:
            return None
        order = self.own.by_date.argsort()[self.kept].argsort()
        return order if (np.diff(order) < 0).any() else None

    def _whole_field(self, name: str) -> Field:
        if name not in self.given:
            return self.own.field(name)
        if name not in self._with_given:
            before, starts = self.own.field(name), self.own.starts
            changes = [
                (np.arange(starts[number], starts[number + 1]), value)
                for column, values in self.about.items()
                for number, value in enumerate(values)
                if value and caseless(column) == caseless(name)
            ]
            changes += [edit[1:] for edit in self.edits if caseless(edit[0]) == caseless(name)]
            names, of = list(before.names), before.of.copy()
            places = {caseless(value): n for n, value in enumerate(names)}
            for documents, value in changes:
                of[documents] = places.setdefault(caseless(value) or BLANK, len(names))
                names += [*tidied([value])] * (places[caseless(value) or BLANK] == len(names))
            self._with_given[name] = replace(before, names=tuple(names), of=of)
        return self._with_given[name]


@dataclass(frozen=True)
class Block:
    """A piece of one document that can be cleaned and tokenized alone."""

    document: int
    data: bytes = field(repr=False)
    closed: bool  # the last of its document

    @property
    def text(self) -> str:
        return self.data.decode()


class Blocks:
    """The text of some files, cut wherever a stored block or a document ends."""

    def __init__(self, files: Sequence[File]) -> None:
        self._stored = [(data, bool(file.rows)) for file in files for data in file.blocks]
        # These three are places in bytes, as if all the stored blocks were one.
        self._stored_at = [0, *itertools.accumulate(len(data) for data, _ in self._stored)]
        sizes = (file.sizes for file in files)
        self._documents_at = np.concatenate([[0], *sizes]).cumsum()
        inner = np.array(self._stored_at)
        places = self._documents_at.searchsorted(inner)
        new = self._documents_at[places] != inner
        self._at = np.insert(self._documents_at, places[new], inner[new])

    def __len__(self) -> int:
        return len(self._at) - 1

    def __getitem__(self, block: int) -> Block:
        start, stop = self._at[range(len(self))[block] :][:2].tolist()
        stored = bisect.bisect_right(self._stored_at, start) - 1
        (data, is_row), offset = self._stored[stored], self._stored_at[stored]
        document = int(self._documents_at.searchsorted(start, "right")) - 1
        closed = stop == int(self._documents_at[document + 1])
        return Block(document, data[start - offset : stop - offset - (closed and is_row)], closed)

    def __iter__(self) -> Iterator[Block]:
        return map(self.__getitem__, range(len(self)))

    def batches(self) -> Iterator[tuple[int, bytes, Ints]]:
        """Each stored block: the first block in it, its data, and where in that its blocks end."""
        firsts = self._at.searchsorted(self._stored_at).tolist()
        for (data, _), first, after in zip(self._stored, firsts, firsts[1:], strict=False):
            yield first, data, self._at[first + 1 : after + 1] - self._at[first]

    def offset(self, block: int) -> int:
        """How many bytes of its document come before it."""
        start = self._at[block]
        return int(start - self._documents_at[self._documents_at.searchsorted(start, "right") - 1])

    def firsts(self) -> Ints:
        """[documents + 1] the first block of each document."""
        return self._at.searchsorted(self._documents_at)

    def keep(self, count: int) -> None:
        """Forget all but the first blocks."""
        self._at = self._at[: count + 1]
