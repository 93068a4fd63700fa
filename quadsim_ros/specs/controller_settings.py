"""The parameters of node `controller`. None means "auto"."""

from dataclasses import dataclass

from quadsim_ros.formats.schema import field

_GAIN = (0.01, 1e4)


@dataclass(frozen=True, kw_only=True)
class GainSettings:
    """The parameters `controller.gains.*`."""

    position: float | None = field("acceleration per metre of error", None, "1/s^2", _GAIN)
    velocity: float | None = field("acceleration per m/s of error", None, "1/s", _GAIN)
    integral: float | None = field(
        "growth of the integral per metre of error", None, "1/s^3", (0, 1e4)
    )
    attitude: float | None = field("roll and pitch rate per radian of error", None, "1/s", _GAIN)
    rate: float | None = field("roll and pitch acceleration per rad/s of error", None, "1/s", _GAIN)
    yaw: float | None = field("yaw rate per radian of error", None, "1/s", _GAIN)
    yaw_rate: float | None = field("yaw acceleration per rad/s of error", None, "1/s", _GAIN)


@dataclass(frozen=True, kw_only=True)
class ControllerSettings:
    """The parameters of node `controller`."""

    source: str = field("your own controller, as FILE.py:NAME", "")
    max_tilt_deg: float = field(
        "largest tilt that the position loop asks for", 30.0, "deg", (1, 85)
    )
    integral_limit: float = field("bound on the vertical integral", 5.0, "m/s^2", (0, 50))
    horizontal_integral_limit: float = field(
        "the same east and north, for wind", 3.0, "m/s^2", (0, 50)
    )
    approach_speed: float = field("toward a pose, or a trajectory's start", 2.0, "m/s", (0.05, 50))
    approach_acceleration: float = field("for that, and velocity commands", 3.0, "m/s^2", (0.1, 50))
    max_speed: float = field("velocity commands are held to this", 15.0, "m/s", (0.05, 100))
    command_timeout: float = field("silence of a stream that ends in a hold", 0.5, "s", (0.01, 60))
    gains: GainSettings = field("auto: derived from the vehicle and the tick", GainSettings())
