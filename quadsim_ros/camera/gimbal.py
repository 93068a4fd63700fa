"""Where a gimbal points: a function of its last command, the time and the body's attitude.

Nothing is integrated, so it costs nothing between frames, and is the same however often it is read.
"""

import math
from typing import Literal, NamedTuple, TypeAlias

from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import (
    IDENTITY,
    Quaternion,
    angle_axis,
    compose,
    from_angle_axis,
    from_yaw,
    heading,
    inverse,
    normalised,
)
from quadsim_ros.maths.vectors import norm, scale
from quadsim_ros.specs.cameras import Gimbal

# What an aim is held in. The heading's frame is level, and turns with the vehicle's yaw.
AimFrame: TypeAlias = Literal["world", "heading", "body"]


def _frame_in_body(frame: AimFrame, attitude: Quaternion) -> Quaternion:
    if frame == "body":
        return IDENTITY
    world = inverse(attitude)
    return world if frame == "world" else compose(world, from_yaw(heading(attitude)))


class Slew(NamedTuple):
    """A turn by the shortest way from `start` to `aim`, which are both in `frame`."""

    frame: AimFrame
    start: Quaternion
    aim: Quaternion
    since: int  # ns
    rate: float  # rad/s

    @classmethod
    def at_rest(cls, gimbal: Gimbal, aim: Quaternion) -> "Slew":
        """Before any command it follows the heading."""
        return cls("heading", aim, aim, 0, math.radians(gimbal.max_rate_deg))

    def in_body(self, time: int, attitude: Quaternion) -> Quaternion:
        """The rotation from the camera link's axes to the body's, at a time in ns."""
        whole = angle_axis(compose(inverse(self.start), self.aim))
        done, own = self.rate * (time - self.since) / NANOSECONDS, self.aim
        if done < norm(whole):
            own = compose(self.start, from_angle_axis(scale(whole, done / norm(whole))))
        return compose(_frame_in_body(self.frame, attitude), own)

    def toward(self, aim: Quaternion, frame: AimFrame, time: int, attitude: Quaternion) -> "Slew":
        """The turn to a new aim, from where this one has got to."""
        start = compose(inverse(_frame_in_body(frame, attitude)), self.in_body(time, attitude))
        return Slew(frame, normalised(start), aim, time, self.rate)
