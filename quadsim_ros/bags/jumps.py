"""Tells from the true odometry where a vehicle was moved, and did not fly."""

from typing import Any

import numpy as np

from quadsim_ros.bags.recording import Recording
from quadsim_ros.kernel import Floats

_LEAST_JUMP = 0.05  # m
_FARTHEST = 30.0  # m/s^2: a quarter of the acceleration with which it could go from rest to rest


def is_jump(distance: Any, speed: Any, span: Any) -> Any:
    """Whether it cannot have flown so far in `span`, with `speed` the higher of both ends'.

    In m, m/s and s, as numbers or as arrays.
    """
    return distance > _LEAST_JUMP + span * (2 * speed + _FARTHEST * span)


def jumps_in(recording: Recording) -> Floats:
    """The time of the first sample after each jump. Only a simulator's odom is exact enough."""
    truth = recording.odometry
    if not (truth and "simulator" in (recording.settings or {})):
        return np.zeros(0)
    distance = np.linalg.norm(np.diff(truth.position, axis=0), axis=1)
    speed = np.linalg.norm(truth.velocity, axis=1)
    jumped = is_jump(distance, np.maximum(speed[:-1], speed[1:]), np.diff(truth.time))
    times: Floats = truth.time[1:][jumped]
    return times
