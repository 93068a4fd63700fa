"""The bounding-volume hierarchy, of a world's shapes and of a mesh's triangles, and its searches.

A node has eight children, whose boxes are tested at once. A leaf is one shape or one triangle.
A search gives one leaf per call, roughly the nearest first, so that the caller can tighten its
limit as it goes:

    stack, top = new_stack(root), 1
    while True:
        leaf, top = next_along(nodes, leaves, stack, top, ray, limit)
        if leaf == NONE:
            break

Boxes have 32 bits. Every rounding is outward, so a search may give too much, but never too little.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, Records, kernel, layout, view_kernel
from quadsim_ros.kernel.simd import (
    WIDTH,
    Floats8,
    Table,
    at_most,
    lane,
    load_row,
    local_array,
    lowest_bit,
    prefetch,
    quick_maximum,
    quick_minimum,
    splat,
)

NODE = layout(
    bounds=("f4", (6, WIDTH)),  # the children's least x, y and z, and then their greatest
    children=("i4", (WIDTH,)),  # a node's row, or ~n for leaf n
)
Node: TypeAlias = Annotated[Record, NODE]
Nodes: TypeAlias = Annotated[Records, NODE]

NONE = -1
ENDLESS = 1e15  # for a box without end, since its products must stay finite
EMPTY = 1e18  # the box of a missing child is from this to minus this
_ROUNDING = 5e-7  # four times the relative precision of 32 bits


class Stack(NamedTuple):
    """The children that a search has yet to visit, and the least distance that each can have."""

    children: NDArray[np.int32]
    distances: NDArray[np.float64]


class _Slab(NamedTuple):
    """One axis of a ray: for entering a box and for leaving it, the start and 1 / direction."""

    near_row: int
    far_row: int
    near_start: Floats8
    far_start: Floats8
    near_rate: Floats8
    far_rate: Floats8


Ray: TypeAlias = tuple[_Slab, _Slab, _Slab]


class _Interval(NamedTuple):
    """One axis of a box, and the metres to a unit of the hierarchy."""

    low: Floats8
    high: Floats8
    scale: Floats8


Box: TypeAlias = tuple[_Interval, _Interval, _Interval]


@view_kernel
def new_stack(root: int) -> Stack:
    """It holds the root alone, so its top is 1. It lasts until the calling kernel returns."""
    stack = Stack(local_array(np.int32), local_array(np.float64))
    stack.children[0], stack.distances[0] = root, 0.0
    return stack


@kernel
def _slab(axis: int, start: float, direction: float) -> _Slab:
    rate = 1.0 / math.copysign(max(abs(direction), 1.0 / EMPTY), direction)
    slack = math.copysign(_ROUNDING * abs(start) + 1e-12, rate)
    near_row = axis if rate > 0.0 else axis + 3
    starts = splat(start + slack), splat(start - slack)
    rates = splat(rate * (1.0 - _ROUNDING)), splat(rate * (1.0 + _ROUNDING))
    return _Slab(near_row, 2 * axis + 3 - near_row, starts[0], starts[1], rates[0], rates[1])


@kernel
def ray_for(start: Vector, direction: Vector) -> Ray:
    """For `next_along`. Its distances are in lengths of `direction`."""
    x, y = _slab(0, start[0], direction[0]), _slab(1, start[1], direction[1])
    return x, y, _slab(2, start[2], direction[2])


@kernel
def _interval(centre: float, half: float, scale: float) -> _Interval:
    low, high = (centre - half) / scale, (centre + half) / scale
    slack = _ROUNDING * max(abs(low), abs(high))
    ends = splat(min(low, high) - slack), splat(max(low, high) + slack)
    return _Interval(ends[0], ends[1], splat(abs(scale) * (1.0 - _ROUNDING)))


@kernel
def box_for(centre: Vector, half: Vector, scale: Vector) -> Box:
    """For `next_near`: a box in m, and the factors that bring the hierarchy to m."""
    x, y = _interval(centre[0], half[0], scale[0]), _interval(centre[1], half[1], scale[1])
    return x, y, _interval(centre[2], half[2], scale[2])


@kernel
def _descend(node: Node, distances: Floats8, mask: int, stack: Stack, top: int) -> tuple[int, int]:
    """The nearest of the mask's children, and the top after stacking the others in order."""
    nearest, bottom = lowest_bit(mask), top
    least = lane(distances, nearest)
    mask &= mask - 1
    while mask:
        other = lowest_bit(mask)
        mask &= mask - 1
        distance = lane(distances, other)
        further, nearest = (nearest, other) if distance < least else (other, nearest)
        distance, least = max(distance, least), min(distance, least)
        place = top
        while place > bottom and stack.distances[place - 1] < distance:
            stack.children[place] = stack.children[place - 1]
            stack.distances[place] = stack.distances[place - 1]
            place -= 1
        stack.children[place], stack.distances[place] = node["children"][further], distance
        top += 1
    return int(node["children"][nearest]), top


@kernel
def _prefetch_children(nodes: Nodes, leaves: Table, node: Node, mask: int) -> None:
    """So that the waits for memory overlap, which are most of a stray ray's time."""
    while mask:
        child, mask = node["children"][lowest_bit(mask)], mask & (mask - 1)
        if child < 0:
            prefetch(leaves, ~child)
        else:
            prefetch(nodes, child)


@kernel
def _through(node: Node, slab: _Slab, span: tuple[Floats8, Floats8]) -> tuple[Floats8, Floats8]:
    near = (load_row(node["bounds"], slab.near_row) - slab.near_start) * slab.near_rate
    far = (load_row(node["bounds"], slab.far_row) - slab.far_start) * slab.far_rate
    return quick_maximum(near, span[0]), quick_minimum(far, span[1])


@kernel
def next_along(
    nodes: Nodes, leaves: Table, stack: Stack, top: int, ray: Ray, limit: float
) -> tuple[int, int]:
    """The next leaf whose box the ray meets within `limit`, or NONE; and the stack's top."""
    whole = splat(0.0), splat(min(limit, ENDLESS) * (1.0 + _ROUNDING))
    while top > 0:
        top -= 1
        child, mask = int(stack.children[top]), int(stack.distances[top] <= limit)
        while mask and child >= 0:
            node = nodes[child]
            span = _through(node, ray[2], _through(node, ray[1], _through(node, ray[0], whole)))
            mask = at_most(span[0], span[1])
            if mask:
                _prefetch_children(nodes, leaves, node, mask)
                child, top = _descend(node, span[0], mask, stack, top)
        if mask:
            return ~child, top
    return NONE, top


@kernel
def _squared_gap(node: Node, axis: int, interval: _Interval) -> Floats8:
    before = load_row(node["bounds"], axis) - interval.high
    after = interval.low - load_row(node["bounds"], axis + 3)
    gap = quick_maximum(quick_maximum(before, after), splat(0.0)) * interval.scale
    gap = quick_minimum(gap, splat(EMPTY))
    return gap * gap


@kernel
def next_near(nodes: Nodes, stack: Stack, top: int, box: Box, limit: float) -> tuple[int, int]:
    """The next leaf whose box is within `limit` m of that box, or NONE; and the stack's top."""
    most = min(limit * limit, ENDLESS) * (1.0 + _ROUNDING)
    while top > 0:
        top -= 1
        child, mask = int(stack.children[top]), int(stack.distances[top] <= most)
        while mask and child >= 0:
            node = nodes[child]
            squares = _squared_gap(node, 0, box[0]) + _squared_gap(node, 1, box[1])
            squares = squares + _squared_gap(node, 2, box[2])
            mask = at_most(squares, splat(most))
            if mask:
                child, top = _descend(node, squares, mask, stack, top)
        if mask:
            return ~child, top
    return NONE, top
