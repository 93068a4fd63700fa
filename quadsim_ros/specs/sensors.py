"""The `sensors` section of a vehicle. The defaults are typical of a hobby flight controller."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from quadsim_ros.errors import InputError
from quadsim_ros.formats.limits import MAX_GNSS_RATE, MAX_RATE
from quadsim_ros.formats.schema import FieldError, Vector, field

MAX_GNSS_LATENCY = 1.0  # s
_RATES = (0.01, MAX_RATE)
_MEMORIES = (0.01, 1e6)


@dataclass(frozen=True, kw_only=True)
class Sensor:
    present: bool = field("false leaves the vehicle without it", True)
    ideal: bool = field("true takes every error away, and keeps the rate and the mounting", False)

    errors: ClassVar[tuple[str, ...]] = ()  # zero when it is ideal
    spans: ClassVar[tuple[str, ...]] = ()  # endless when it is ideal


@dataclass(frozen=True, kw_only=True)
class Imu(Sensor):
    position: Vector = field("from the centre of mass", (0.0, 0.0, 0.0), "m", (-20, 20))
    rpy_deg: Vector = field("roll, pitch, yaw of its axes", (0.0, 0.0, 0.0), "deg", (-360, 360))
    gyro_noise_dps_rthz: float = field("noise density", 0.005, "deg/s/sqrt(Hz)", (0, 10))
    gyro_bias_dps: float = field("RMS of the bias at power-on", 0.2, "deg/s", (0, 100))
    gyro_walk_dps_rts: float = field("the bias's random walk", 0.001, "deg/s/sqrt(s)", (0, 10))
    gyro_vibration_dps: float = field("amplitude per rotor, in hover", 1.0, "deg/s", (0, 1e3))
    gyro_range_dps: float = field("it clips here", 2000.0, "deg/s", (1, 1e6))
    accel_noise_ug_rthz: float = field("noise density", 100.0, "ug/sqrt(Hz)", (0, 1e5))
    accel_bias_mg: float = field("RMS of the bias at power-on", 5.0, "mg", (0, 500))
    accel_walk_mg_rts: float = field("the bias's random walk", 0.03, "mg/sqrt(s)", (0, 100))
    accel_vibration_g: float = field("amplitude per rotor, in hover", 0.2, "g", (0, 100))
    accel_range_g: float = field("it clips here", 16.0, "g", (1, 1e4))

    errors = (
        *("gyro_noise_dps_rthz", "gyro_bias_dps", "gyro_walk_dps_rts", "gyro_vibration_dps"),
        *("accel_noise_ug_rthz", "accel_bias_mg", "accel_walk_mg_rts", "accel_vibration_g"),
    )
    spans = ("gyro_range_dps", "accel_range_g")


@dataclass(frozen=True, kw_only=True)
class Magnetometer(Sensor):
    rate: float = field("samples per second", 50.0, "Hz", _RATES)
    noise_ut: float = field("RMS per sample and axis", 0.3, "uT", (0, 100))
    bias_ut: float = field("RMS of the hard iron that calibration left", 0.3, "uT", (0, 100))

    errors = ("noise_ut", "bias_ut")


@dataclass(frozen=True, kw_only=True)
class Barometer(Sensor):
    rate: float = field("samples per second", 25.0, "Hz", _RATES)
    noise: float = field("RMS per sample; a metre is about 12 Pa", 1.5, "Pa", (0, 1e3))
    wander: float = field("RMS of the slow error", 4.0, "Pa", (0, 1e3))
    correlation_time: float = field("of the slow error", 300.0, "s", _MEMORIES)

    errors = ("noise", "wander")


@dataclass(frozen=True, kw_only=True)
class Gnss(Sensor):
    rate: float = field("fixes per second", 10.0, "Hz", (0.01, MAX_GNSS_RATE))
    latency: float = field("from a fix's instant to its message", 0.1, "s", (0, MAX_GNSS_LATENCY))
    horizontal_error: float = field("RMS of the slow error, east and north", 0.8, "m", (0, 100))
    vertical_error: float = field("the same, up", 1.5, "m", (0, 100))
    correlation_time: float = field("of the slow error", 60.0, "s", _MEMORIES)
    noise: float = field("RMS per fix and axis", 0.05, "m", (0, 100))
    velocity_noise: float = field("RMS per fix and axis", 0.05, "m/s", (0, 100))

    errors = ("latency", "horizontal_error", "vertical_error", "noise", "velocity_noise")


@dataclass(frozen=True, kw_only=True)
class RangeFinder(Sensor):
    rate: float = field("samples per second", 25.0, "Hz", _RATES)
    position: Vector = field("from the centre of mass", (0.0, 0.0, 0.0), "m", (-20, 20))
    noise: float = field("RMS per sample", 0.01, "m", (0, 10))
    min_range: float = field("nearer reads -inf", 0.01, "m", (0, 1e4))
    max_range: float = field("further reads +inf", 40.0, "m", (0.01, 1e5))

    errors = ("noise", "min_range")

    def __post_init__(self) -> None:
        if self.min_range >= self.max_range:
            raise FieldError("min_range", "must be below max_range")


Kind = TypeVar("Kind", bound=Sensor)


@dataclass(frozen=True, kw_only=True)
class Sensors:
    ideal: bool = field("true makes every sensor ideal", False)
    imu: Imu | None = field("ideal if left out", None)
    magnetometer: Magnetometer | None = field("ideal if left out", None)
    barometer: Barometer | None = field("ideal if left out", None)
    gnss: Gnss | None = field("ideal if left out", None)
    range: RangeFinder | None = field("ideal if left out", None)

    @property
    def absent(self) -> list[str]:
        """The names of those that the vehicle does not have."""
        parts = vars(self).items()
        return [name for name, part in parts if isinstance(part, Sensor) and not part.present]

    def require(self, name: str, user: str) -> None:
        """Refuse `user`, such as "the estimator", if that sensor is absent."""
        if name in self.absent:
            raise InputError(
                f"{user} needs the {name}, but the vehicle's sensors.{name}.present is false"
            )

    def effective(self, kind: type[Kind]) -> Kind:
        """The sensor of this kind, without its errors if it is ideal."""
        given = next((part for part in vars(self).values() if isinstance(part, kind)), None)
        if given and not (given.ideal or self.ideal):
            return given
        perfect: dict[str, Any] = dict.fromkeys(kind.errors, 0.0)
        perfect |= dict.fromkeys(kind.spans, math.inf)
        return dataclasses.replace(given or kind(), ideal=True, **perfect)
