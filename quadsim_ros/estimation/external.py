"""The user's odometry: what of a message counts as measured, and at which tick it is used."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from quadsim_ros.estimation.history import LONGEST_LATENCY
from quadsim_ros.estimation.pose_source import UNMEASURED
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import IDENTITY, Quaternion
from quadsim_ros.maths.vectors import ZERO, vector

# Deviations in m, rad and m/s: for a covariance of zero, and the least that is believed.
_POSITION_NOISE, _ATTITUDE_NOISE, _VELOCITY_NOISE = (0.02, 0.005), (0.01, 0.003), (0.1, 0.02)
_NOT_MEASURED = 1e3  # a variance: publishers mark what they lack with 9999, 1e6 or -1
_MOST_QUEUED = 256


class ExternalSample(NamedTuple):
    """The fields of a POSE_SAMPLE."""

    time: int  # ns since the reset
    position: Vector
    orientation: Quaternion
    velocity: Vector
    position_variance: Vector
    attitude_variance: Vector
    velocity_variance: Vector
    lever: Vector
    mounting: Quaternion

    @property
    def has_position(self) -> bool:
        """Whether it says where the sensor is, east and north."""
        return max(self.position_variance[:2]) < UNMEASURED


def external_sample(
    pose: tuple[Vector, Quaternion],
    velocity: Vector,
    pose_variances: Sequence[float],
    twist_variances: Sequence[float],
    mount: tuple[Vector, Quaternion],
) -> ExternalSample:
    """From an Odometry's fields and the diagonals of its covariances. Its time is left at 0.

    A twist or an orientation that still has its default value was not filled in. Only an
    odometry's own origin truly has no rotation at all. Likewise a height, roll and pitch of exactly
    zero are those of a planar odometry.
    """
    position, orientation = pose
    given = [*pose_variances]
    if position != ZERO and not any((position[2], *orientation[:2], *given[2:5])):
        given[2:5] = [_NOT_MEASURED] * 3
    unmeasured = (UNMEASURED, UNMEASURED, UNMEASURED)
    has_attitude = orientation != IDENTITY or any(pose_variances[3:]) or position == ZERO
    return ExternalSample(
        0,
        position,
        orientation,
        velocity,
        _variances(given[:3], *_POSITION_NOISE),
        _variances(given[3:], *_ATTITUDE_NOISE) if has_attitude else unmeasured,
        _variances(twist_variances[:3], *_VELOCITY_NOISE) if any(velocity) else unmeasured,
        *mount,
    )


def _variances(given: Sequence[float], default: float, least: float) -> Vector:
    def believed(variance: float) -> float:
        if math.isnan(variance) or not 0 <= variance < _NOT_MEASURED:
            return UNMEASURED
        return max(variance, least * least) if variance else default * default

    return vector([believed(float(each)) for each in given])


class ExternalQueue:
    """One flight's samples, each until the tick of its stamp. `warn` is told of a bad stamp."""

    def __init__(self, epoch: int, warn: Callable[[str], None]) -> None:
        self._epoch, self._warn, self._newest = epoch, warn, -1
        self._waiting: deque[ExternalSample] = deque(maxlen=_MOST_QUEUED)

    def add(self, sample: ExternalSample, stamp: int, now: int) -> int | None:
        """Returns the stamp that it is kept under, or None if it is out of order.

        `now` is the stamp of the latest tick that is known.
        """
        # Only the first sample can truly be of the very first tick.
        has_none = stamp == 0 and now > (LONGEST_LATENCY if self._newest < 0 else 0)
        if has_none or stamp > now + LONGEST_LATENCY:
            self._warn("is not stamped with simulated time, so its latency is taken to be zero")
            stamp = now
        if stamp < self._epoch or stamp <= self._newest:
            return None
        self._newest = stamp
        self._waiting.append(sample._replace(time=stamp - self._epoch))
        return stamp

    @property
    def has_pose(self) -> bool:
        """Whether a sample with a position is waiting for its tick."""
        return any(sample.has_position for sample in self._waiting)

    def take(self, tick: int) -> ExternalSample | None:
        """The newest sample that is due at the tick of that stamp, and not too old."""
        time, sample = tick - self._epoch, None
        while self._waiting and self._waiting[0].time <= time:
            sample = self._waiting.popleft()
        if sample and (age := time - sample.time) > LONGEST_LATENCY:
            most = LONGEST_LATENCY / NANOSECONDS
            self._warn(f"comes {age / NANOSECONDS:.2f} s late; a sample counts for {most:g} s")
            return None
        return sample
