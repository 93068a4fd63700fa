"""A lidar's sweep: the poses that it passes through, and what its beams meet from them."""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.bodies import Bodies, meet_bodies
from quadsim_ros.geometry.hierarchy import NONE
from quadsim_ros.geometry.rays import nearest_hit, normal_at
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.kernel import NANOSECONDS, Floats, Record, Records, entry, kernel, layout
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    Quaternion,
    angle_axis,
    compose,
    from_angle_axis,
    inverse,
    quaternion,
    store_quaternion,
    to_world,
)
from quadsim_ros.maths.randomness import STREAM
from quadsim_ros.maths.seeding import source_code, start_stream
from quadsim_ros.maths.vectors import (
    VECTOR,
    add,
    add_scaled,
    clamp,
    dot,
    scale,
    store,
    subtract,
    vector,
)
from quadsim_ros.sensors.description import Truth
from quadsim_ros.sensors.lidar_patterns import Beams
from quadsim_ros.sensors.sampling import noise

_POSES = 32
_POSES_IN_A_SWEEP = _POSES - 4  # the rest are for the ticks on either side of it
_POSE = layout(time="i8", position=VECTOR, orientation=QUATERNION)  # of the body
# All that it takes to cast the rays later, and only if somebody wants them. Times are in ns.
SWEEP = layout(
    position=VECTOR,  # these six are the lidar's constants
    mounting=QUATERNION,
    noise="f8",
    min_range="f8",
    max_range="f8",
    duration="i8",
    seed="i8",
    start="i8",
    drift="f8",  # m
    world_seconds="f8",  # at the newest pose
    newest="i8",  # the number of that pose; its row is this modulo the ring's length
    poses=(_POSE, (_POSES,)),
)
Sweep: TypeAlias = Annotated[Record, SWEEP]
# A range is +inf if nothing is in reach, and -inf if it is too near (REP 117).
ECHO = np.dtype([("range", "f8"), ("intensity", "f8")])

_SOURCE = source_code("lidar ranges")
_VEHICLE_REFLECTIVITY = 0.3
_WHITE = 100.0  # the intensity from a white surface that faces the lidar, as Velodyne scales it


class Targets(NamedTuple):
    """What a beam can meet."""

    scenery: Scenery
    reflectivities: Floats  # of each of its shapes, from 0 to 1
    bodies: Bodies  # the other vehicles, at the time of the newest pose


@kernel
def remember_pose(sweep: Sweep, truth: Truth) -> None:
    """Make this tick's pose the newest. It replaces one that lies too close to the one before."""
    poses, newest = sweep["poses"], sweep["newest"]
    gap = poses[newest % _POSES]["time"] - poses[(newest - 1) % _POSES]["time"]
    if truth.time > 0 and (newest == 0 or gap * _POSES_IN_A_SWEEP >= sweep["duration"]):
        sweep["newest"] = newest = newest + 1
    pose = poses[newest % _POSES]
    pose["time"], sweep["world_seconds"] = truth.time, truth.world_seconds
    store(pose["position"], truth.position)
    store_quaternion(pose["orientation"], truth.orientation)


@kernel
def _pose_at(sweep: Sweep, time: float) -> tuple[Vector, Quaternion]:
    """The lidar's, interpolated as TF does it. Before the oldest pose it stood at that."""
    poses, number = sweep["poses"], sweep["newest"]
    oldest = max(number - _POSES + 1, 0)
    while number > oldest and poses[(number - 1) % _POSES]["time"] >= time:
        number -= 1
    before, after = poses[max(number - 1, oldest) % _POSES], poses[number % _POSES]
    share = clamp((time - before["time"]) / max(after["time"] - before["time"], 1), 0.0, 1.0)
    start, first = vector(before["position"]), quaternion(before["orientation"])
    position = add_scaled(start, subtract(vector(after["position"]), start), share)
    turn = angle_axis(compose(inverse(first), quaternion(after["orientation"])))
    attitude = compose(first, from_angle_axis(scale(turn, share)))
    position = add(position, to_world(attitude, vector(sweep["position"])))
    return position, compose(attitude, quaternion(sweep["mounting"]))


@kernel
def _echo(
    targets: Targets, seconds: float, ago: float, origin: Vector, way: Vector, limit: float
) -> tuple[float, float]:
    """The true range, and the share of the light that comes back, by Lambert's law."""
    distance, index, triangle = nearest_hit(targets.scenery, seconds, origin, way, limit)
    nearer, normal = meet_bodies(targets.bodies, NONE, ago, origin, way, min(distance, limit))
    if nearer < distance:
        return nearer, _VEHICLE_REFLECTIVITY * abs(dot(normal, way))
    if index == NONE:
        return math.inf, 0.0
    normal = normal_at(targets.scenery, seconds, index, triangle, add_scaled(origin, way, distance))
    return distance, targets.reflectivities[index] * abs(dot(normal, way))


@entry
def cast_sweep(
    sweeps: Annotated[Records, SWEEP],
    beams: Beams,
    targets: Targets,
    streams: Annotated[Records, STREAM],
    echoes: Annotated[Records, ECHO],
) -> None:
    """Fill an ECHO for each beam of one SWEEP. One STREAM is scratch."""
    sweep, stream = sweeps[0], streams[0]
    # A stream for each sweep, so that its noise does not depend on which others were cast.
    start_stream(stream, sweep["seed"] + sweep["start"] + sweep["duration"], _SOURCE)
    now, limit = sweep["poses"][sweep["newest"] % _POSES]["time"], sweep["max_range"]
    posed_at = float(sweep["start"])
    origin, orientation = _pose_at(sweep, posed_at)
    for index in range(len(beams)):
        beam, echo = beams[index], echoes[index]
        time = sweep["start"] + beam["phase"] * sweep["duration"]
        if time != posed_at:
            posed_at = time
            origin, orientation = _pose_at(sweep, time)
        ago = (now - max(time, 0.0)) / NANOSECONDS
        way, seconds = (
            to_world(orientation, vector(beam["direction"])),
            sweep["world_seconds"] - ago,
        )
        distance, light = _echo(targets, seconds, ago, origin, way, limit)
        is_buried = distance == 0.0
        distance += noise(stream, sweep["noise"]) + sweep["drift"]
        if is_buried or distance < sweep["min_range"]:
            distance, light = -math.inf, 0.0
        elif distance > limit:
            distance, light = math.inf, 0.0
        echo["range"], echo["intensity"] = distance, _WHITE * light
