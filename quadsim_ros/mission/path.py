"""Builds a smooth path, stretch by stretch, from where the last one ended."""

import math

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.kernel import Floats, Records
from quadsim_ros.mission.pieces import ORDER, PIECE, YAW

# Velocity blends by 10u^3 - 15u^4 + 6u^5, whose slope peaks at 15/8 and curvature at 5.77.
_STEP = np.array([0, 0, 0, 10, -15, 6, 0, 0])
_BLEND = np.array([0, 0, 0, 0, 2.5, -3, 1, 0])  # its integral
_PEAK_SLOPE, _PEAK_CURVATURE = 15 / 8, 5.7735
_JERK_PER_ACCELERATION = 4.0  # 1/s
_POWERS = np.arange(ORDER)
AT_REST = np.zeros(4)


class PathBuilder:
    """A growing path. Poses and velocities are (x, y, z, yaw); time is in s since the reset."""

    def __init__(self, time: float, pose: ArrayLike, home: ArrayLike = (0.0, 0.0)) -> None:
        self.time = time
        self.pose: Floats = np.array(pose, dtype=float)
        self.home = np.array(home, dtype=float)[:2]
        self.passing_times: list[float] = []  # of every waypoint so far
        self._pieces: list[tuple[float, float, Floats]] = []
        self.cruise(AT_REST, 0.0)

    def __len__(self) -> int:
        return len(self._pieces)

    def pieces(self, first: int = 0) -> Records:
        """The path as PIECE records, from the piece with that index on."""
        return np.array(self._pieces[first:], dtype=PIECE)

    def append(self, coefficients: Floats, duration: float) -> None:
        """Add a piece of 4 x ORDER rising coefficients, and move `time` and `pose` to its end."""
        self._pieces.append((self.time, duration, coefficients))
        self.time += duration
        self.pose = coefficients @ duration**_POWERS

    def extend(self, durations: Floats, coefficients: Floats) -> None:
        """Append several pieces in turn."""
        for piece, duration in zip(coefficients, durations.tolist(), strict=True):
            self.append(piece, duration)

    def cruise(self, velocity: Floats, duration: float) -> None:
        """Go on at a constant velocity for `duration` s."""
        self.append(self._straight(velocity), duration)

    def blend(self, start: Floats, end: Floats, acceleration: float) -> None:
        """Change from one velocity to another, with no step in acceleration or jerk."""
        duration = blend_time(math.hypot(*(end - start)[:3]), acceleration)
        if duration > 1e-4:
            change = np.outer(end - start, _BLEND / duration ** (_POWERS - 1))
            self.append(self._straight(start) + change, duration)

    def turn(self, angle: float, rate: float) -> None:
        """Yaw on the spot by `angle` rad, reaching at most `rate` rad/s in about a second."""
        ramp = max(min(abs(angle) / rate, 1.0), 0.5)
        turning = np.array([0.0, 0.0, 0.0, math.copysign(min(rate, abs(angle) / ramp), angle)])
        if abs(angle) > 1e-9:
            change = np.outer(turning, _BLEND / ramp ** (_POWERS - 1))
            self.append(self._straight(AT_REST) + change, ramp)
            self.cruise(turning, max(angle / turning[YAW] - ramp, 0.0))
            self.append(self._straight(turning) - change, ramp)

    def turn_since(self, start: float, angle: float) -> None:
        """Spread a turn over the pieces from `start` on, which must hold their heading."""
        span = self.time - start
        whole = np.polynomial.Polynomial(angle * _STEP / span**_POWERS)
        for begins, _, coefficients in reversed(self._pieces):
            if begins < start:
                break
            shifted = whole(np.polynomial.Polynomial([begins - start, 1])).coef
            coefficients[YAW, : len(shifted)] += shifted.astype(float)
        self.pose[YAW] += angle

    def _straight(self, velocity: Floats) -> Floats:
        coefficients = np.zeros((4, ORDER))
        coefficients[:, 0], coefficients[:, 1] = self.pose, velocity
        return coefficients


def blend_time(speed_change: float, acceleration: float) -> float:
    """The shortest time in s for a change of speed, within the limits on acceleration and jerk."""
    jerk = _JERK_PER_ACCELERATION * acceleration
    change = abs(speed_change)
    return max(_PEAK_SLOPE * change / acceleration, math.sqrt(_PEAK_CURVATURE * change / jerk))
