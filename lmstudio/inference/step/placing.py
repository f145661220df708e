"""Where each element of a cell's diagram stands, in columns and rows.

As in the book, x comes from below, the gates stand in a row, and a state that passes through
nothing but sums and products runs along a straight line at the top.
"""

from itertools import count

from lmstudio.inference.step.circuit import Element

Place = tuple[int, int]  # a column from the left, and a row from the bottom
_INPUT, _BUS, _GATES, _TOP = 0, 1, 2, 1000  # rows; those left empty are closed up


def place(elements: list[Element]) -> list[Place]:
    rows = _state_rows(elements)
    places: dict[int, Place] = {}
    claimed: set[Place] = set()  # by elements, and by the wires that rise straight from them
    last_gate = 0

    def put(n: int) -> None:
        nonlocal last_gate
        if n in places:
            return
        for source in elements[n].inputs:
            put(source)
        fed = [places[source] for source in elements[n].inputs]
        left = max([1] + [column + (row >= _TOP) for column, row in fed])
        below = [(column, row) for column, row in fed if _GATES <= row < _TOP // 2]
        if elements[n].kind in ("input", "old"):
            places[n] = (1, _INPUT) if elements[n].kind == "input" else (0, rows[n])
            return
        if elements[n].kind == "box":
            first = max([last_gate + 1] + [column + 1 for column, row in fed if row >= _GATES])
            last_gate = next(
                column for column in count(first) if (column, _GATES + 1) not in claimed
            )
            places[n] = (last_gate, _GATES)
        else:
            if n in rows:
                options = [rows[n]]
            elif not below and any(row > _TOP // 2 for _, row in fed):  # it hangs from a state
                options = [_TOP - 1]
            else:
                lowest = max([_GATES + 1] + [row for _, row in below])
                options = [row for row in range(lowest, lowest + 3) if is_clear(below, left, row)]
            spots = ((column, row) for column in count(left) for row in options or [lowest])
            places[n] = column, row = next(spot for spot in spots if spot not in claimed)
            for start in (start for own, start in below if own == column):
                claimed.update((column, between) for between in range(start, min(row, start + 9)))
        claimed.add(places[n])

    def is_clear(sources: list[Place], column: int, row: int) -> bool:
        """Whether wires from the left can reach that place without passing through an element."""
        first = min((own for own, _ in sources), default=column)
        return not any(first < c < column and r == row for c, r in places.values())

    ends = sorted((n for n in rows if elements[n].kind == "new"), key=lambda n: -rows[n])
    for n in [elements[end].inputs[0] for end in ends] + list(range(len(elements))):
        if n not in ends:
            put(n)
    right = max(column for column, _ in places.values()) + 1
    places |= {n: (right, rows[n]) for n in ends}
    used = sorted({row for _, row in places.values()})
    return [(places[n][0], used.index(places[n][1])) for n in range(len(elements))]


def _state_rows(elements: list[Element]) -> dict[int, int]:
    """The row of each state's two ends, and of the elements on its line between them."""
    rows: dict[int, int] = {}
    olds = {element.name: n for n, element in enumerate(elements) if element.kind == "old"}
    alone = sum(element.kind == "box" for element in elements) == 1
    for end in (n for n, element in enumerate(elements) if element.kind == "new"):
        name = elements[end].name
        paths = {olds[name]: [olds[name]]} if name in olds else {}
        for n, element in enumerate(elements[:end]):
            reached = [paths[source] for source in element.inputs if source in paths]
            if reached and element.kind == "round" and n not in rows:
                paths[n] = [*min(reached, key=len), n]
        line = paths.get(elements[end].inputs[0])
        row = _TOP + end if line or name != "h" else _GATES if alone else _BUS
        rows |= dict.fromkeys([*(line or next(iter(paths.values()), [])), end], row)
    return rows
