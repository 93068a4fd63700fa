"""The `sensors` section of a vehicle. The defaults are typical of a hobby flight controller."""

import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Any, TypeVar

from quadsim_ros.errors import InputError
from quadsim_ros.formats.schema import field
from quadsim_ros.sensors.barometer import Barometer
from quadsim_ros.sensors.description import Sensor
from quadsim_ros.sensors.gnss import Gnss
from quadsim_ros.sensors.imu import Imu
from quadsim_ros.sensors.lidar import Lidar
from quadsim_ros.sensors.magnetometer import Magnetometer
from quadsim_ros.sensors.mocap import Mocap
from quadsim_ros.sensors.range_finder import RangeFinder
from quadsim_ros.sensors.registry import SENSORS
from quadsim_ros.sensors.vio import Vio

Kind = TypeVar("Kind", bound=Sensor)


def _with_every_sensor(cls: type) -> type:
    """Give each sensor in the registry its key. The class spells some out, for type checkers."""
    for name, sensor in SENSORS.items():
        cls.__annotations__[name] = sensor | None
        setattr(
            cls, name, field(f"{'absent' if sensor.is_optional else 'ideal'} if left out", None)
        )
    return cls


@dataclass(frozen=True, kw_only=True)
@_with_every_sensor
class Sensors:
    """A vehicle's sensors as its file gives them.

    One that is None is there, and ideal, unless it is optional: `mocap`, `vio` and `lidar`.
    """

    ideal: bool = field("true makes every sensor ideal", False)
    imu: Imu | None = None
    magnetometer: Magnetometer | None = None
    barometer: Barometer | None = None
    gnss: Gnss | None = None
    range: RangeFinder | None = None
    mocap: Mocap | None = None
    vio: Vio | None = None
    lidar: Lidar | None = None

    @property
    def absent(self) -> list[str]:
        """The names of the sensors that the vehicle does not have."""
        return [name for name in SENSORS if not self.has(name)]

    @property
    def removed(self) -> list[str]:
        """Those of the absent ones that a vehicle has by default."""
        return [name for name in self.absent if not SENSORS[name].is_optional]

    def has(self, name: str) -> bool:
        """Whether the vehicle has that sensor."""
        given: Sensor | None = getattr(self, name)
        return given.present if given else not SENSORS[name].is_optional

    @property
    def simulated(self) -> list[Sensor]:
        """`effective` of every sensor in the registry, the absent ones too."""
        return [self.effective(kind) for kind in SENSORS.values()]

    def latency(self, name: str) -> float:
        """How long after its stamp that sensor sends a sample, in s."""
        return getattr(self.effective(SENSORS[name]), "latency", 0.0)

    def require(self, name: str, user: str) -> None:
        """Refuse `user`, such as "the estimator", if that sensor is absent."""
        if not self.has(name):
            cause = f"the vehicle's sensors.{name}.present is false"
            if getattr(self, name) is None:
                cause = f"the vehicle has none; give it sensors: {{{name}: {{}}}}"
            raise InputError(f"{user} needs the {name}, but {cause}")

    def effective(self, kind: type[Kind]) -> Kind:
        """The sensor of this kind, without its errors if it is ideal."""
        given: Kind | None = getattr(self, kind.name)
        if given and not (given.ideal or self.ideal):
            return given
        return _made_ideal(given) if given else _left_out(kind)


def _made_ideal(sensor: Kind) -> Kind:
    perfect: dict[str, Any] = dict.fromkeys(sensor.errors, 0.0)
    perfect |= dict.fromkeys(sensor.ranges, math.inf)
    return dataclasses.replace(sensor, ideal=True, **perfect)


@functools.cache
def _left_out(kind: type[Sensor]) -> Any:
    return _made_ideal(kind(present=not kind.is_optional))
