"""Builds a hierarchy over boxes, from the top down, by the binned surface-area heuristic."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.geometry.hierarchy import EMPTY, NODE, Nodes
from quadsim_ros.kernel import Indices, entry, kernel
from quadsim_ros.kernel.simd import WIDTH, Floats8, lane, load_row, minimum, splat, store_row

_BINS = 16
_DEEPEST = 48  # deeper nodes are split evenly, so that a search's stack cannot overflow
_FEW = 32  # boxes, for which Python is quicker than starting Numba

Rows = NDArray[np.float32]


class _Work(NamedTuple):
    """A box is a row: its least x, y, z, and minus its greatest, so a union is one `minimum`."""

    boxes: Rows
    order: NDArray[np.int32]  # which of the given boxes each row is
    spans: NDArray[np.int32]  # each node's first row, end row and depth
    groups: Indices  # the first and end row of each child of the node in hand
    group_boxes: Rows
    bins: Rows
    bin_counts: Indices
    costs: NDArray[np.float64]  # of the bins from each on


def build_hierarchy(low: Rows, high: Rows) -> tuple[Nodes, NDArray[np.int32]]:
    """From the corners of n boxes, n x 3. The root is node 0, and leaf k is box `order[k]`."""
    count = len(low)
    boxes = np.zeros((count, WIDTH), np.float32)
    boxes[:, :3], boxes[:, 3:6] = low, -high
    work = _Work(
        boxes,
        np.arange(count, dtype=np.int32),
        np.zeros((count, 3), np.int32),
        np.zeros((WIDTH, 2), np.int64),
        np.zeros((WIDTH, WIDTH), np.float32),
        np.zeros((_BINS, WIDTH), np.float32),
        np.zeros(_BINS, np.int64),
        np.zeros(_BINS),
    )
    nodes = np.empty(count, NODE)  # the most there can be; unwritten pages take no memory
    used = (_fill if count <= _FEW else _fill_compiled)(work, nodes)
    return nodes[:used], work.order


@kernel
def _area(box: Floats8) -> float:
    x, y = lane(box, 0) + lane(box, 3), lane(box, 1) + lane(box, 4)
    return x * y + (x + y) * (lane(box, 2) + lane(box, 5))


@kernel
def _centre(boxes: Rows, row: int, axis: int) -> float:
    """Twice over."""
    return np.float64(boxes[row, axis]) - np.float64(boxes[row, axis + 3])


@kernel
def _cost(box: Floats8, count: int) -> float:
    """By the nodes that so many leaves fill, since a node costs the same when half empty."""
    return _area(box) * ((count + WIDTH - 1) // WIDTH) if count else math.inf


@kernel
def _best_plane(work: _Work, first: int, end: int, axis: int) -> tuple[float, float]:
    """The least cost of a split along that axis, and the `_centre` that divides there."""
    least, most = math.inf, -math.inf
    for row in range(first, end):
        centre = _centre(work.boxes, row, axis)
        least, most = min(least, centre), max(most, centre)
    if most == least:
        return math.inf, 0.0
    width = (most - least) / _BINS
    for index in range(_BINS):
        store_row(work.bins, index, splat(EMPTY))
        work.bin_counts[index] = 0
    for row in range(first, end):
        index = min(int((_centre(work.boxes, row, axis) - least) / width), _BINS - 1)
        store_row(work.bins, index, minimum(load_row(work.bins, index), load_row(work.boxes, row)))
        work.bin_counts[index] += 1
    box, count = splat(EMPTY), 0
    for index in range(_BINS - 1, 0, -1):
        box, count = minimum(box, load_row(work.bins, index)), count + work.bin_counts[index]
        work.costs[index] = _cost(box, count)
    box, count, best, plane = splat(EMPTY), 0, math.inf, 0.0
    for index in range(_BINS - 1):
        box, count = minimum(box, load_row(work.bins, index)), count + work.bin_counts[index]
        cost = _cost(box, count) + work.costs[index + 1]
        if cost < best:
            best, plane = cost, least + (index + 1) * width
    return best, plane


@kernel
def _split(work: _Work, first: int, end: int) -> int:
    """Sort these rows into two runs, and return where the second begins."""
    best, axis, plane, middle = math.inf, 0, 0.0, first
    for tried in range(3):
        cost, place = _best_plane(work, first, end, tried)
        if cost < best:
            best, axis, plane = cost, tried, place
    for row in range(first, end):
        if _centre(work.boxes, row, axis) < plane:
            box = load_row(work.boxes, row)
            store_row(work.boxes, row, load_row(work.boxes, middle))
            store_row(work.boxes, middle, box)
            work.order[row], work.order[middle] = work.order[middle], work.order[row]
            middle += 1
    return middle if first < middle < end else (first + end) // 2


@kernel
def _set_group(work: _Work, group: int, first: int, end: int) -> None:
    box = splat(EMPTY)
    for row in range(first, end):
        box = minimum(box, load_row(work.boxes, row))
    store_row(work.group_boxes, group, box)
    work.groups[group, 0], work.groups[group, 1] = first, end


@kernel
def _divide(work: _Work, first: int, end: int, depth: int) -> int:
    """Into a node's groups, by splitting the largest again and again. Returns their number."""
    if end - first <= WIDTH or depth > _DEEPEST:
        count = min(end - first, WIDTH)
        for group in range(count):
            begin, stop = group * (end - first) // count, (group + 1) * (end - first) // count
            _set_group(work, group, first + begin, first + stop)
        return count
    _set_group(work, 0, first, end)
    for count in range(1, WIDTH):
        chosen, largest = -1, -1.0
        for group in range(count):
            area = _area(load_row(work.group_boxes, group))
            if work.groups[group, 1] - work.groups[group, 0] > WIDTH and area > largest:
                chosen, largest = group, area
        if chosen < 0:
            return count
        begin, stop = work.groups[chosen, 0], work.groups[chosen, 1]
        middle = _split(work, begin, stop)
        _set_group(work, chosen, begin, middle)
        _set_group(work, count, middle, stop)
    return WIDTH


@kernel
def _fill(work: _Work, nodes: Nodes) -> int:
    """Returns how many nodes there are."""
    spans, done, used = work.spans, 0, 1
    spans[0, 1] = len(work.boxes)
    while done < used:
        node, depth = nodes[done], int(spans[done, 2])
        count = _divide(work, int(spans[done, 0]), int(spans[done, 1]), depth)
        for group in range(WIDTH):
            for side in range(6):
                bound = work.group_boxes[group, side] if group < count else EMPTY
                node["bounds"][side, group] = bound if side < 3 else -bound
            first, end = work.groups[group, 0], work.groups[group, 1]
            if group < count and end - first > 1:
                node["children"][group] = used
                spans[used, 0], spans[used, 1], spans[used, 2] = first, end, depth + 1
                used += 1
            else:
                node["children"][group] = ~first
        done += 1
    return used


@entry
def _fill_compiled(work: _Work, nodes: Nodes) -> int:
    return _fill(work, nodes)
