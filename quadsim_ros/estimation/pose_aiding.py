"""Decides what becomes of a pose: it is fused or rejected, or its frame is found anew."""

import math
from typing import NamedTuple

from quadsim_ros.estimation import kalman
from quadsim_ros.estimation.drifting_frame import (
    align_frame,
    allow_for_drift,
    begin_as_world,
    find_levelling,
    level,
)
from quadsim_ros.estimation.health import expect_every, is_usable
from quadsim_ros.estimation.history import LONGEST_LATENCY, History, PastMotion, state_at
from quadsim_ros.estimation.kalman import FilterState, absorb, add_variance, misfit
from quadsim_ros.estimation.pose_observations import (
    attitude_residual,
    frame_of,
    observe_part,
    position_residual,
    sensor_place,
)
from quadsim_ros.estimation.pose_source import (
    EXTERNAL,
    HEADING,
    MOCAP,
    POSITION,
    TILT,
    UNMEASURED,
    VELOCITY,
    PoseSample,
    PoseSource,
)
from quadsim_ros.events import Journal, note
from quadsim_ros.kernel import NANOSECONDS, entry, kernel, late_entry
from quadsim_ros.maths.quaternions import heading
from quadsim_ros.maths.vectors import clamp, dot, norm, store, subtract, vector

_OUTLIERS = 2  # in a row; one more is a jump
_WORLD_GATE = 3.0  # deviations, within which a first pose may be in the world's frame
_MOVING = 0.2  # m/s, above which a source without noise is stuck if it repeats itself
# A filter that has rejected its only source for a second is more likely wrong than the source.
_DOUBT_AFTER = NANOSECONDS
_DOUBTED_VELOCITY, _DOUBTED_ATTITUDE = 0.3, 0.03  # m/s, rad
_STEADY = 0.5  # m/s
# A source's stated noise may be too small, and is scaled up until the samples fit.
_USUAL_MISFIT, _WORST_MISFIT, _LEARNING, _MOST_SCALE = 2.0, 5.0, 0.05, 100.0


class Context(NamedTuple):
    """What the rest of the navigator knows at this tick."""

    time: int
    newest: int  # the number of the history's entry
    gate: float
    gravity: float
    has_other_source: bool  # of position
    may_doubt: bool  # no source has been used for a while, and it has not doubted itself since


@kernel
def is_doubt_due(unaided: int) -> bool:
    """Whether that many ns without a position are a reason for the filter to doubt itself."""
    return unaided >= _DOUBT_AFTER


@kernel
def has_position(sample: PoseSample) -> bool:
    """Whether it says where the sensor is, east and north."""
    return bool(max(sample["position_variance"][0], sample["position_variance"][1]) < UNMEASURED)


@entry
def _observe(
    state: FilterState, index: int, source: PoseSource, part: int, then: PastMotion, gravity: float
) -> int:
    count = observe_part(state, index, source["sample"], part, then, gravity)
    for row in range(count):
        state["observations"][row]["variance"] *= source["noise_scales"][part]
    return count


@kernel
def _misfit_of(
    state: FilterState, index: int, source: PoseSource, part: int, then: PastMotion, gravity: float
) -> float:
    return misfit(state, _observe(state, index, source, part, then, gravity))


@kernel
def _learn_noise(source: PoseSource, part: int, deviations: float) -> None:
    excess = (min(deviations, _WORST_MISFIT) / _USUAL_MISFIT) ** 2 - 1.0
    scaled = source["noise_scales"][part] * (1.0 + _LEARNING * excess)
    source["noise_scales"][part] = clamp(scaled, 1.0, _MOST_SCALE)


@kernel
def _doubt_the_motion(state: FilterState) -> None:
    add_variance(state, kalman.VELOCITY, _DOUBTED_VELOCITY * _DOUBTED_VELOCITY)
    add_variance(state, kalman.ATTITUDE, _DOUBTED_ATTITUDE * _DOUBTED_ATTITUDE)


@kernel
def _doubt_if_steady(
    state: FilterState, source: PoseSource, then: PastMotion, now: Context
) -> bool:
    """Let rejected motion capture back in, unless it runs away from what the IMU says."""
    off = position_residual(state, frame_of(state, MOCAP), source["sample"], then)
    watched = now.time - source["offset_time"]
    if source["rejected"] == 1 or watched > 2 * _DOUBT_AFTER:
        source["offset_time"], watched = now.time, 0
        store(source["offset"], off)
    is_steady = norm(subtract(off, vector(source["offset"]))) < _STEADY * watched / NANOSECONDS
    if doubts := now.may_doubt and 2 * watched >= _DOUBT_AFTER and is_steady:
        add_variance(state, kalman.POSITION, dot(off, off))
        _doubt_the_motion(state)
    return doubts


@kernel
def _begin_frame(
    state: FilterState, index: int, source: PoseSource, then: PastMotion, gravity: float
) -> None:
    """The frame is the world's if the first pose fits that better than an origin of its own."""
    sample = source["sample"]
    begin_as_world(state, index)
    if index == EXTERNAL:
        find_levelling(state, index, source, then)
        level(source)
        off = norm(position_residual(state, frame_of(state, index), sample, then))
        worst = max(
            _misfit_of(state, index, source, HEADING, then, gravity),
            _misfit_of(state, index, source, POSITION, then, gravity),
        )
        if worst > _WORLD_GATE or off >= norm(vector(sample["position"])):
            align_frame(state, index, sample, then, True)


@kernel
def _note_jump(
    state: FilterState,
    index: int,
    source: PoseSource,
    then: PastMotion,
    journal: Journal,
    time: int,
) -> None:
    frame, sample = frame_of(state, index), source["sample"]
    if time >= source["next_jump_event"]:
        source["next_jump_event"], degrees = time + NANOSECONDS, 0
        if sample["attitude_variance"][2] < UNMEASURED:
            degrees = round(math.degrees(abs(heading(attitude_residual(frame, sample, then)))))
        off = norm(position_residual(state, frame, sample, then))
        note(journal, time, source["jump_event"], degrees, off)


@kernel
def _follow_frame(
    state: FilterState,
    index: int,
    source: PoseSource,
    then: PastMotion,
    journal: Journal,
    now: Context,
) -> bool:
    """Let the frame drift up to this pose. True if it has jumped, and was found anew."""
    brings_heading = (
        not source["has_heading"] and source["sample"]["attitude_variance"][2] < UNMEASURED
    )
    source["has_heading"] |= brings_heading
    if not state["frames"][index]["active"]:
        _begin_frame(state, index, source, then, now.gravity)
        return False
    level(source)
    if brings_heading and _misfit_of(state, index, source, HEADING, then, now.gravity) >= now.gate:
        align_frame(state, index, source["sample"], then, True)
    if source["drifts_alone"] or now.has_other_source:
        allow_for_drift(state, index, source, then)
    if source["rejected"] < _OUTLIERS:
        return False
    has_turned = _misfit_of(state, index, source, HEADING, then, now.gravity) >= now.gate
    if not has_turned and _misfit_of(state, index, source, POSITION, then, now.gravity) < now.gate:
        return False
    _note_jump(state, index, source, then, journal, now.time)
    align_frame(state, index, source["sample"], then, has_turned)
    return True


@kernel
def _is_new(state: FilterState, index: int, source: PoseSource, time: int) -> bool:
    sample, health = source["sample"], source["health"]
    place = vector(sample["position"])
    # Without noise it repeats itself at rest. It stays stuck, since it has pulled the speed down.
    moves = (
        source["is_stuck"] or source["rejected"] > 0 or norm(vector(state["velocity"])) > _MOVING
    )
    source["is_stuck"] = moves and has_position(sample) and place == vector(health["last_value"])
    if index == EXTERNAL:
        interval = time - source["last_time"] if health["present"] else 0
        expect_every(health, min(interval, 2 * LONGEST_LATENCY))
        source["last_time"] = time
    return is_usable(health, time, True, place) and not source["is_stuck"]


@late_entry((False, False))  # large, and so called by address, not linked into every caller
def use_pose(
    state: FilterState,
    history: History,
    index: int,
    source: PoseSource,
    journal: Journal,
    now: Context,
) -> tuple[bool, bool]:
    """Fuse the fresh sample of source number `index`.

    Returns whether it has told the position, and whether the filter has doubted itself.
    """
    sample = source["sample"]
    if not _is_new(state, index, source, now.time):
        return False, False
    then = state_at(state, history, now.newest, sample["time"], now.gravity)
    has_pose, has_jumped, has_doubted = has_position(sample), False, False
    if has_pose and index != MOCAP:
        has_jumped = _follow_frame(state, index, source, then, journal, now)
    if index == MOCAP and source["rejected"] > 0:
        has_doubted = _doubt_if_steady(state, source, then, now)

    is_placed, has_heading = False, True
    for part in range(HEADING if has_pose else VELOCITY, VELOCITY + 1):
        # After a jump in heading the rest is in a frame that is not yet known.
        is_turned = not has_heading and (part == TILT or (part == POSITION and index != MOCAP))
        if is_turned or (part == VELOCITY and min(sample["velocity_variance"]) >= UNMEASURED):
            continue
        count = _observe(state, index, source, part, then, now.gravity)
        deviations = misfit(state, count)
        _learn_noise(source, part, deviations)
        if deviations < now.gate:
            absorb(state, count)
            then = state_at(state, history, now.newest, sample["time"], now.gravity)
            is_placed |= part == POSITION
        elif part == HEADING:
            has_heading = False
    if has_pose:
        source["rejected"] = 0 if is_placed else source["rejected"] + 1
        source["last_distance"] = then.distance
        store(source["last_place"], sensor_place(sample, then))
    if has_jumped and now.may_doubt:
        _doubt_the_motion(state)
        has_doubted = True
    return is_placed and not has_jumped, has_doubted
