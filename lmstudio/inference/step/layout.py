"""A cell's diagram with its measurements: a box for each element, and wires that go round them."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.step.circuit import Element, circuit
from lmstudio.inference.step.placing import place
from lmstudio.models.cells.tree import Cell

Point = tuple[int, int]
# Wires run on a grid. A column has three tracks and a fourth beside it, a row one and two above.
_ACROSS, _UP = 4, 3
_RIGHT, _RISE, _LEFT, _FALL = _WAYS = (1, 0), (0, 1), (-1, 0), (0, -1)
_BEND, _CROSSING, _OVERLAP = 3, 2, 60  # costs, in steps of the grid
_SIZES = {"input": (92, 42), "old": (84, 62), "new": (84, 62), "box": (92, 104), "round": (36, 36)}
MOST_ELEMENTS = 40
_SIDE_TRACK, _GAP, _TRACK = 26, 22, 14


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Wire(NamedTuple):
    source: int
    target: int
    points: list[tuple[float, float]]  # from the edge of one box to the edge of the other


class Layout(NamedTuple):
    boxes: list[Box]  # one for each element
    wires: list[Wire]
    width: float
    height: float


def diagram_of(cell: Cell) -> Task[tuple[list[Element], Layout]]:
    elements = circuit(cell)
    if len(elements) > MOST_ELEMENTS:
        raise StudioError(
            tr("This cell has too many parts to draw."), tr("Unrolled shows its gates and states.")
        )
    centres = [(_ACROSS * column, _UP * row) for column, row in place(elements)]
    grid, paths = _Grid(elements, centres), {}
    for pair in _in_turn(elements, centres):
        yield Progress(tr("Drawing the cell"))
        paths[pair] = grid.connect(*pair)
    return elements, _measured(elements, centres, paths)


def _measured(
    elements: list[Element], centres: list[Point], paths: dict[tuple[int, int], list[Point]]
) -> Layout:
    sizes = [_SIZES[element.kind] for element in elements]
    corners = [point for path in paths.values() for point in _corners(path)[1:-1]]
    xs, ys, width, height = dict[int, float](), {}, 0.0, 0.0
    for x in range(0, max(x for x, _ in centres) + 1, _ACROSS):
        own = max(
            [2 * _SIDE_TRACK + 4]
            + [w for (w, _), at in zip(sizes, centres, strict=True) if at[0] == x]
        )
        xs |= {x + side: width + own / 2 + side * _SIDE_TRACK for side in (-1, 0, 1)}
        xs[x + 2], width = width + own + _GAP / 2 - 3, width + own + _GAP
    for y in range(max(y for _, y in centres) + 2, -2, -1):
        heights = [h for (_, h), at in zip(sizes, centres, strict=True) if at[1] == y]
        own = max(heights) + 16 if heights else _TRACK * any(at[1] == y for at in corners)
        ys[y], height = height + own / 2, height + own
    boxes = [
        Box(xs[x] - w / 2, ys[y] - h / 2, w, h)
        for (x, y), (w, h) in zip(centres, sizes, strict=True)
    ]
    wires = []
    for (source, target), path in paths.items():
        points = [(xs[x], ys[y]) for x, y in _corners(path)]
        points[0], points[-1] = _edge(boxes[source], points[1]), _edge(boxes[target], points[-2])
        wires.append(Wire(source, target, points))
    return Layout(boxes, wires, width - _GAP, height)


def _corners(path: list[Point]) -> list[Point]:
    triples = zip(path, path[1:], path[2:], strict=False)
    return [path[0], *(b for a, b, c in triples if a[0] != c[0] and a[1] != c[1]), path[-1]]


def _edge(box: Box, towards: tuple[float, float]) -> tuple[float, float]:
    x, y = towards
    return min(max(x, box.left), box.left + box.width), min(max(y, box.top), box.top + box.height)


def _in_turn(elements: list[Element], centres: list[Point]) -> list[tuple[int, int]]:
    """Short wires choose first. Then each bus runs to its far end, and the rest branch off."""

    def turn(pair: tuple[int, int]) -> tuple[int, int]:
        (x, y), (to_x, to_y) = centres[pair[0]], centres[pair[1]]
        length = abs(to_x - x) + abs(to_y - y)
        if elements[pair[0]].inputs or (y == to_y and elements[pair[1]].kind != "box"):
            return 0, length
        return (1, -length) if elements[pair[1]].kind == "box" else (2, length)

    pairs = {(source, n) for n, element in enumerate(elements) for source in element.inputs}
    return sorted(sorted(pairs), key=turn)


class _Grid:
    def __init__(self, elements: list[Element], centres: list[Point]) -> None:
        self.elements, self.centres = elements, centres
        self.right, self.top = (max(axis) for axis in zip(*centres, strict=True))
        self.covered = {
            (x + side, y): n
            for n, (x, y) in enumerate(centres)
            for side in ((0,) if elements[n].kind == "round" else (-1, 0, 1))
        }
        self.laid: dict[int, dict[Point, list[Point]]] = defaultdict(dict)  # the way to each point
        self.users: dict[object, set[int]] = defaultdict(set)  # of points, and of steps

    def connect(self, source: int, target: int) -> list[Point]:
        """The cheapest path by A*. It may branch off a wire that the source already has."""
        (x, y), (to_x, to_y) = self.centres[source], self.centres[target]
        kind = self.elements[source].kind
        side = (x + (kind != "round"), y)
        starts = [[(x, y)]] * (kind != "old") + [[side]] * (kind != "input")
        starts += [path for point, path in self.laid[source].items() if point not in self.covered]
        queue, seen = [(0.0, 0.0, path) for path in starts], set()
        while self.covered.get((best := heapq.heappop(queue))[2][-1]) != target:
            _, spent, path = best
            if (state := tuple(path[-2:])) not in seen:
                seen.add(state)
                for cost, (x, y) in self._moves(path, source, target):
                    far = max(abs(to_x - x) - 1, 0), abs(to_y - y)
                    ahead = sum(far) + _BEND * all(far)
                    heapq.heappush(queue, (spent + cost + ahead, spent + cost, [*path, (x, y)]))
        path = best[2]
        for n, step in enumerate(pairwise(path), 2):
            self.laid[source].setdefault(step[1], path[:n])
            self.users[step[1]].add(source)
            self.users[frozenset(step)].add(source)
        return path

    def _moves(self, path: list[Point], source: int, target: int) -> Iterable[tuple[float, Point]]:
        x, y = here = path[-1]
        before = (x - path[-2][0], y - path[-2][1]) if path[1:] else None
        for way in _WAYS:
            there = (x + way[0], y + way[1])
            inside = 0 < there[0] <= self.right + 1 and -1 <= there[1] <= self.top + 2
            if not inside or there in path[-2:] or self.covered.get(there, target) != target:
                continue
            cost = 1.0 + (way == _LEFT) + (way == _RIGHT) * y / 1000  # a bus keeps low
            if there in self.covered:  # states are entered from the left, and gates from below
                kind = self.elements[target].kind
                cost += 9 * (kind == "new" and way != _RIGHT)
                if kind == "box":
                    cost += 4 * (way == _FALL) + (there == self.centres[target])
                    is_turned = self.centres[source][1] != there[1] and way != _RISE
                    cost += 20 * (is_turned and not self.elements[source].inputs)
            elif self.users[there] - {source}:
                cost += _CROSSING
            if before and way != before:
                cost += _BEND + _OVERLAP * bool(self.users[here] - {source})
            yield cost + _OVERLAP * bool(self.users[frozenset((here, there))] - {source}), there
