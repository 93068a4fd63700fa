"""The list of what one step may touch."""

from typing import NamedTuple

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.quaternions import Quaternion, to_body
from quadsim_ros.maths.vectors import ZERO, store
from quadsim_ros.physics.state import MOST_TOUCHES, Touches

SLOP = 1e-4  # m by which a touch may be inside a shape
PLANES = 4  # the most that meshes can have on one part
_RANKS = PLANES + 1  # the first plane may touch twice
_KEYS = 256  # of each shape; more than _RANKS for every part


class Found(NamedTuple):
    """Where a part of the envelope is near a shape. Vectors are in the world."""

    shape: int
    gap: float  # m
    lever: Vector  # from the body's origin to the part's surface
    normal: Vector
    surface_velocity: Vector


@kernel
def _room_for(touches: Touches, gap: float) -> int:
    """The index for one more touch; if there is no room, that of a further one, or else -1."""
    if touches["count"] < MOST_TOUCHES:
        touches["count"] += 1
        return int(touches["count"] - 1)
    slot = 0
    for index in range(MOST_TOUCHES):
        if touches["items"][index]["gap"] > touches["items"][slot]["gap"]:
            slot = index
    return slot if touches["items"][slot]["gap"] > gap else -1


@kernel
def add_touch(touches: Touches, found: Found, part: int, rank: int, turn: Quaternion) -> None:
    """For a body with the orientation `turn`. `rank` tells apart those of one part and shape."""
    slot, velocity = _room_for(touches, found.gap), found.surface_velocity
    if slot < 0:
        return
    touch = touches["items"][slot]
    touch["key"], touch["part"] = found.shape * _KEYS + part * _RANKS + rank, part
    touch["shape"], touch["gap"], touch["upward"] = found.shape, found.gap, found.normal[2]
    store(touch["lever"], to_body(turn, found.lever))
    store(touch["normal"], to_body(turn, found.normal))
    store(touch["impulse"], ZERO)
    store(touch["surface_velocity"], velocity)
    store(touch["surface_velocity_body"], ZERO if velocity == ZERO else to_body(turn, velocity))
