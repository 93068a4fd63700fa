"""The vehicle's outline: feet, a spherical hull and a disc per rotor. Finds what they may touch."""

import math

from quadsim_ros.formats.limits import MAX_FEET, MAX_ROTORS
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, Records, kernel, layout
from quadsim_ros.maths.quaternions import quaternion, to_body, to_world
from quadsim_ros.maths.vectors import (
    UP,
    VECTOR,
    ZERO,
    add,
    add_scaled,
    dot,
    norm,
    scale,
    store,
    subtract,
    vector,
)
from quadsim_ros.physics.geometry.shapes import distance_to
from quadsim_ros.specs.vehicle import Vehicle

DISC_THICKNESS = 0.08  # half of it, as a share of the radius
_MOST_TOUCHES = 32

# Every part is a disc grown by a thickness: a foot has neither, and the hull only the second.
_PART = layout(centre=VECTOR, axis=VECTOR, radius="f8", thickness="f8")
# In the body frame. The key tells which part and shape, to carry an impulse to the next step.
TOUCH = layout(key="i8", gap="f8", lever=VECTOR, normal=VECTOR, impulse=VECTOR)
TOUCHES = layout(count="i8", items=(TOUCH, (_MOST_TOUCHES,)))
ENVELOPE = layout(
    count="i8",
    parts=(_PART, (MAX_FEET + MAX_ROTORS + 1,)),
    reach="f8",
    first_shape="i8",  # 1 leaves the ground to the ideal rule
    clearance="f8",  # no shape is nearer to the reach than this
)


def configure_envelope(envelope: Record, vehicle: Vehicle) -> None:
    parts = [(foot, UP, 0.0, 0.0) for foot in vehicle.contact.feet]
    parts.append((ZERO, UP, 0.0, vehicle.hull_radius))
    for rotor in vehicle.rotors:
        radius, axis = rotor.diameter / 2, vector(rotor.direction.tolist())
        parts.append((rotor.position, axis, radius * (1 - DISC_THICKNESS), radius * DISC_THICKNESS))
    envelope["count"] = len(parts)
    envelope["parts"][: len(parts)] = parts
    envelope["reach"] = max(
        norm(centre) + radius + thickness for centre, _, radius, thickness in parts
    )
    envelope["first_shape"] = 0 if vehicle.contact.feet else 1


@kernel
def _nearest_point(shape: Record, centre: Vector, axis: Vector, radius: float) -> Vector:
    """The point of a disc that is nearest to a shape, in the world."""
    if radius == 0.0:
        return centre
    distance, normal = distance_to(shape, centre)
    slope = add_scaled(normal, axis, -dot(normal, axis))
    steepness = norm(slope)
    if steepness < 1e-9:
        return centre
    # The rim is nearest to a face; the point over the shape, to an edge or a thin pole.
    rim = add_scaled(centre, slope, -radius / steepness)
    over = add_scaled(centre, slope, -min(max(distance, 0.0), radius / steepness))
    return rim if distance_to(shape, rim)[0] <= distance_to(shape, over)[0] else over


@kernel
def _keep(touches: Record, key: int, gap: float, lever: Vector, normal: Vector) -> None:
    """Add a touch; if there is no room, in place of the furthest."""
    slot = touches["count"]
    if slot == _MOST_TOUCHES:
        slot = 0
        for index in range(_MOST_TOUCHES):
            if touches["items"][index]["gap"] > touches["items"][slot]["gap"]:
                slot = index
        if touches["items"][slot]["gap"] <= gap:
            return
    else:
        touches["count"] += 1
    touch = touches["items"][slot]
    touch["key"], touch["gap"] = key, gap
    store(touch["lever"], lever)
    store(touch["normal"], normal)
    store(touch["impulse"], ZERO)


@kernel
def find_touches(
    envelope: Record, body: Record, shapes: Records, margin: float, touches: Record
) -> None:
    """List the parts that are within `margin` of a shape, and renew the clearance."""
    position, orientation = vector(body["position"]), quaternion(body["orientation"])
    touches["count"] = 0
    envelope["clearance"] = math.inf
    for number in range(envelope["first_shape"], len(shapes)):
        shape = shapes[number]
        clearance = distance_to(shape, position)[0] - envelope["reach"]
        envelope["clearance"] = min(envelope["clearance"], clearance)
        if clearance > margin:
            continue
        for index in range(envelope["count"]):
            part = envelope["parts"][index]
            centre = add(position, to_world(orientation, vector(part["centre"])))
            axis = to_world(orientation, vector(part["axis"]))
            core = _nearest_point(shape, centre, axis, part["radius"])
            distance, normal = distance_to(shape, core)
            if distance - part["thickness"] <= margin:
                lever = subtract(subtract(core, position), scale(normal, part["thickness"]))
                key, gap = number * envelope["count"] + index, distance - part["thickness"]
                _keep(touches, key, gap, to_body(orientation, lever), to_body(orientation, normal))
