"""The parameters of node `controller`. None means "auto"."""

import functools
from dataclasses import dataclass

from quadsim_ros.formats.schema import field

_GAIN = (0.01, 1e4)
_live = functools.partial(field, live=True)


@dataclass(frozen=True, kw_only=True)
class GainSettings:
    """The parameters `controller.gains.*`."""

    position: float | None = _live("acceleration per metre of error", None, "1/s^2", _GAIN)
    velocity: float | None = _live("acceleration per m/s of error", None, "1/s", _GAIN)
    integral: float | None = _live(
        "growth of the integral per metre of error", None, "1/s^3", (0, 1e4)
    )
    attitude: float | None = _live("roll and pitch rate per radian of error", None, "1/s", _GAIN)
    rate: float | None = _live("roll and pitch acceleration per rad/s of error", None, "1/s", _GAIN)
    yaw: float | None = _live("yaw rate per radian of error", None, "1/s", _GAIN)
    yaw_rate: float | None = _live("yaw acceleration per rad/s of error", None, "1/s", _GAIN)


@dataclass(frozen=True, kw_only=True)
class ControllerSettings:
    """The parameters of node `controller`."""

    source: str = field("your own controller, as FILE.py:NAME", "")
    max_tilt_deg: float = _live(
        "largest tilt that the position loop asks for", 30.0, "deg", (1, 85)
    )
    integral_limit: float = _live("bound on the vertical integral", 5.0, "m/s^2", (0, 50))
    horizontal_integral_limit: float = _live(
        "the same east and north, for wind", 3.0, "m/s^2", (0, 50)
    )
    approach_speed: float = _live("toward a pose, or a trajectory's start", 2.0, "m/s", (0.05, 50))
    approach_acceleration: float = _live("for that, and velocity commands", 3.0, "m/s^2", (0.1, 50))
    max_speed: float = _live("velocity commands are held to this", 15.0, "m/s", (0.05, 100))
    command_timeout: float = _live("silence of a stream that ends in a hold", 0.5, "s", (0.01, 60))
    gains: GainSettings = field("auto: derived from the vehicle and the tick", GainSettings())
