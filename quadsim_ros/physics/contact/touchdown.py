"""Turns touches into what people call them: lift-off, touchdown, a bump, a crash."""

from quadsim_ros.events import ERROR, INFO, WARNING, event_code, note
from quadsim_ros.kernel import NANOSECONDS, kernel
from quadsim_ros.physics.plant import Plant

_CLEAR_FOR = NANOSECONDS // 5  # a shorter hop belongs to the touch before it
_LEVEL_ENOUGH = 0.7  # the upward part of a surface's normal, or of the body's z: 45 degrees

_LIFTOFF = event_code("liftoff", INFO, "left the ground")
_TOUCHDOWN = event_code("touchdown", INFO, "at {value:.2f} m/s")
_BUMP = event_code("collision", WARNING, "touched an obstacle at {value:.2f} m/s")
_IMPACT = event_code("crash", ERROR, "an impact at {value:.2f} m/s")
_OVERTURNED = event_code("crash", ERROR, "it has tipped over")


@kernel
def crash(plant: Plant, cause: int, value: float) -> None:
    """Mark the vehicle as crashed, and note the first cause."""
    contact = plant.state["contact"]
    if not contact["crashed"]:
        contact["crashed"], contact["crash_time"] = True, plant.state["time"]
        note(plant.journal, plant.state["time"], cause, 0, value)


@kernel
def note_touch(plant: Plant, speed: float, upward: float) -> None:
    """Note a touch at `speed`. `upward` is the vertical part of the surface's normal."""
    contact, q = plant.state["contact"], plant.state["body"]["orientation"]
    from_above = upward > _LEVEL_ENOUGH
    upright = 1.0 - 2.0 * (q[0] * q[0] + q[1] * q[1])
    fresh = plant.state["time"] - contact["last_touch"] >= _CLEAR_FOR
    if from_above and (not contact["supported"] or contact["touchdown_speed"] > 0.0):
        contact["touchdown_speed"] = max(contact["touchdown_speed"], speed)
    if speed > plant.model["crash_speed"]:
        crash(plant, _IMPACT, speed)
    elif upright < (_LEVEL_ENOUGH if from_above else 0.0):
        crash(plant, _OVERTURNED, 0.0)
    elif not contact["crashed"] and (not contact["supported"] if from_above else fresh):
        note(plant.journal, plant.state["time"], _TOUCHDOWN if from_above else _BUMP, 0, speed)
    contact["supported"] = contact["supported"] or from_above
    contact["touching"], contact["last_touch"] = True, plant.state["time"]


@kernel
def watch_for_liftoff(plant: Plant) -> None:
    """Note a lift-off, dated at the last touch, once the vehicle has stayed clear."""
    contact = plant.state["contact"]
    if contact["supported"] and plant.state["time"] - contact["last_touch"] >= _CLEAR_FOR:
        contact["supported"] = False
        if not contact["crashed"]:
            note(plant.journal, contact["last_touch"], _LIFTOFF, 0, 0.0)
