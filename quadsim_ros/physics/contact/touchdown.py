"""Turns touches into what people call them: lift-off, touchdown, a bump, a crash."""

from typing import NamedTuple

from quadsim_ros.events import ERROR, INFO, WARNING, event_code, note, note_vector
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, kernel
from quadsim_ros.physics.plant import Plant

_CLEAR_FOR = NANOSECONDS // 5  # a shorter hop belongs to the touch before it
LEVEL_ENOUGH = 0.7  # the upward part of a surface's normal, or of the body's z: 45 degrees

_WHERE = "{name}, at [{place}]"
_LIFTOFF = event_code("liftoff", INFO, "left the ground")
_TOUCHDOWN = event_code("touchdown", INFO, "at {value:.2f} m/s on " + _WHERE)
_BUMP = event_code("collision", WARNING, "at {value:.2f} m/s with " + _WHERE)
_IMPACT = event_code("crash", ERROR, "an impact at {value:.2f} m/s on " + _WHERE)
_OVERTURNED = event_code("crash", ERROR, "it has tipped over on " + _WHERE)
_CRUSHED = event_code("crash", ERROR, "it is crushed by " + _WHERE)


class Hit(NamedTuple):
    """A touch, as an event tells of it."""

    speed: float  # m/s at which the gap closes
    upward: float  # the vertical part of the surface's normal
    shape: int  # its number; the ground's is 0
    point: Vector  # m, in the world


@kernel
def _tell(plant: Plant, code: int, hit: Hit) -> None:
    note_vector(plant.journal, plant.state["time"], code, hit.shape, hit.speed, hit.point)


@kernel
def crash(plant: Plant, cause: int, hit: Hit) -> None:
    """Mark the vehicle as crashed, and note the first cause."""
    contact = plant.state["contact"]
    if not contact["crashed"]:
        contact["crashed"], contact["crash_time"] = True, plant.state["time"]
        _tell(plant, cause, hit)


@kernel
def note_crush(plant: Plant, hit: Hit) -> None:
    """Note that an obstacle has left the vehicle no way out."""
    crash(plant, _CRUSHED, hit)


@kernel
def note_touch(plant: Plant, hit: Hit) -> None:
    """Note the fastest touch of a step."""
    contact, q = plant.state["contact"], plant.state["body"]["orientation"]
    from_above = hit.upward > LEVEL_ENOUGH
    upright = 1.0 - 2.0 * (q[0] * q[0] + q[1] * q[1])
    if from_above and (not contact["supported"] or contact["touchdown_speed"] > 0.0):
        contact["touchdown_speed"] = max(contact["touchdown_speed"], hit.speed)
    if hit.speed > plant.model["crash_speed"]:
        crash(plant, _IMPACT, hit)
    elif upright < (LEVEL_ENOUGH if from_above else 0.0):
        crash(plant, _OVERTURNED, hit)
    elif from_above and not contact["crashed"] and not contact["supported"]:
        _tell(plant, _TOUCHDOWN, hit)
    contact["supported"] = contact["supported"] or from_above
    contact["touching"], contact["last_touch"] = True, plant.state["time"]


@kernel
def note_bump(plant: Plant, hit: Hit) -> None:
    """Note a touch of a surface that is too steep to stand on."""
    contact, time = plant.state["contact"], plant.state["time"]
    if not contact["crashed"] and time - contact["last_bump"] >= _CLEAR_FOR:
        _tell(plant, _BUMP, hit)
    contact["last_bump"] = time


@kernel
def stay_against(plant: Plant) -> None:
    """A bump lasts while the vehicle stays at that surface."""
    contact, time = plant.state["contact"], plant.state["time"]
    if time - contact["last_bump"] < _CLEAR_FOR:
        contact["last_bump"] = time


@kernel
def watch_for_liftoff(plant: Plant) -> None:
    """Note a lift-off, dated at the last touch, once the vehicle has stayed clear."""
    contact = plant.state["contact"]
    if contact["supported"] and plant.state["time"] - contact["last_touch"] >= _CLEAR_FOR:
        contact["supported"] = False
        if not contact["crashed"]:
            note(plant.journal, contact["last_touch"], _LIFTOFF, 0, 0.0)
