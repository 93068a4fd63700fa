"""The compiled part of the mission: it makes setpoints, and says when Python must decide again."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.control.easing import PACE, ease
from quadsim_ros.control.reference import REFERENCE, Guidance, GuidanceArray, Point, Points
from quadsim_ros.kernel import NANOSECONDS, Record, Records, entry, kernel, layout
from quadsim_ros.maths.quaternions import from_yaw, quaternion, store_quaternion, to_world
from quadsim_ros.maths.vectors import VECTOR, norm, store, vector
from quadsim_ros.mission.pieces import Pieces, sample_path
from quadsim_ros.mission.supervisor import WATCH, raises_alarm
from quadsim_ros.mission.tracking import TRACK, is_off_track, measure_error
from quadsim_ros.physics.readings import FeedbackArray, OdometryRecord, climb_rate

NEVER = 2**62
STILL = 0.05  # m/s: a slower vehicle is at rest

# A target that may change at any time, and the reference that is eased toward it.
CHASE = layout(pace=PACE, position=VECTOR, yaw="f8", reference=REFERENCE, time="i8")
GUIDE = layout(
    period="i8",
    step_ends="i8",
    script_due="i8",
    ends_on_landing="?",  # of the step or script under way
    last_moving="i8",
    controller_tells_landing="?",  # only the built-in one does
    controller_landed="?",
    is_chasing="?",  # or else it follows the pieces
    piece_count="i8",  # in its row of a simulation's table
    chase=CHASE,
    watch=WATCH,
    track=TRACK,
)
Chase: TypeAlias = Annotated[Record, CHASE]
Guide: TypeAlias = Annotated[Record, GUIDE]
GuideArray: TypeAlias = Annotated[Records, GUIDE]

# Landed, under another autopilot: still for long enough, although the setpoint has sunk below.
_STILL_SPEED = 0.08  # m/s
_SUNK_BY = 0.05  # m
_STILL_FOR = 3 * NANOSECONDS // 10
_MOST_DOUBT = 0.1  # m/s allowed to an estimate's climb rate, well below a landing's


@kernel
def _doubt(odometry: OdometryRecord) -> float:
    return 3.0 * math.sqrt(odometry["velocity_variance"])


@kernel
def keeps_height(odometry: OdometryRecord, speed: float) -> bool:
    """Whether it climbs or sinks slower than `speed` m/s, which is known even without GNSS."""
    return abs(climb_rate(odometry)) <= speed + min(_doubt(odometry), _MOST_DOUBT)


@kernel
def is_still(odometry: OdometryRecord, speed: float) -> bool:
    """Whether it is slower than `speed` m/s, as far as an estimate can tell."""
    velocity = vector(odometry["velocity_body"])
    return norm(velocity) <= speed + _doubt(odometry) and keeps_height(odometry, speed)


@kernel
def _stands(odometry: OdometryRecord, guidance: Guidance) -> bool:
    """Whether something bears it. That may move, and a landing's setpoint then moves with it."""
    if not keeps_height(odometry, _STILL_SPEED):
        return False
    if not guidance["armed"]:
        return True
    doubt, wanted = _doubt(odometry), guidance["next"]["velocity"]
    x, y, z = to_world(quaternion(odometry["orientation"]), vector(odometry["velocity_body"]))
    sunk = odometry["position"][2] - guidance["next"]["position"][2]
    # An estimate's height is doubted by what its climb rate may add in a second.
    is_pressed_down = sunk >= _SUNK_BY + min(doubt, _MOST_DOUBT)
    slip = norm((x - wanted[0], y - wanted[1], z))
    return bool(is_pressed_down and slip <= _STILL_SPEED + doubt)


@kernel
def is_due(guidance: Guidance, time: int) -> bool:
    """Whether the latest setpoint has run out."""
    return bool(time >= guidance["next"]["time"])


@kernel
def has_landed(guide: Guide, armed: bool, time: int) -> bool:
    """Whether a landing is over: by the built-in controller's word, or else by keeping still."""
    if armed and guide["controller_tells_landing"]:
        return bool(guide["ends_on_landing"] and guide["controller_landed"])
    return bool(guide["ends_on_landing"] and time - guide["last_moving"] >= _STILL_FOR)


@kernel
def chase_until(chase: Chase, time: int, point: Point) -> None:
    """Ease the reference toward its target up to a time in ns, and write it into `point`."""
    reference = chase["reference"]
    span = max(time - chase["time"], 0) / NANOSECONDS
    ease(reference, chase["pace"], vector(chase["position"]), chase["yaw"], True, span)
    point["time"], chase["time"] = time, max(chase["time"], time)
    store(point["position"], vector(reference["position"]))
    store(point["velocity"], vector(reference["velocity"]))
    store(point["acceleration"], vector(reference["acceleration"]))
    store_quaternion(point["orientation"], from_yaw(reference["yaw"]))
    point["yaw_rate"] = reference["yaw_rate"]


@entry
def guide_or_ask(
    guides: GuideArray,
    pieces: Pieces,
    time: int,
    feedback: FeedbackArray,
    all_guidance: GuidanceArray,
) -> bool:
    """Update the guidance and return True; or return False, asking for a decision."""
    guide, guidance, odometry = guides[0], all_guidance[0], feedback[0]["odometry"]
    if not (guide["ends_on_landing"] and _stands(odometry, guidance)):
        guide["last_moving"] = time
    if time >= min(guide["step_ends"], guide["script_due"]):
        return False
    if has_landed(guide, guidance["armed"], time):
        return False
    if raises_alarm(guide["watch"], guidance["armed"], feedback[0]):
        return False
    if is_off_track(guide["track"], time):
        return False
    if guide["is_chasing"]:
        chase_until(guide["chase"], time, guidance["now"])
        chase_until(guide["chase"], time + guide["period"], guidance["next"])
    else:
        sample_path(pieces, time, guidance["now"])
        sample_path(pieces, time + guide["period"], guidance["next"])
    measure_error(guide["track"], guidance, vector(odometry["position"]), time)
    return True


@entry
def preview(guides: GuideArray, pieces: Pieces, points: Points) -> None:
    """Fill POINTs whose times are set, and rise. It advances the guide, so pass a copy."""
    for index in range(len(points)):
        if guides[0]["is_chasing"]:
            chase_until(guides[0]["chase"], points[index]["time"], points[index])
        else:
            sample_path(pieces, points[index]["time"], points[index])
