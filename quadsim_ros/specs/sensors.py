"""The `sensors` section of a vehicle. The defaults are typical of a hobby flight controller."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, TypeVar

from quadsim_ros.errors import InputError
from quadsim_ros.formats.schema import field
from quadsim_ros.sensors.barometer import Barometer
from quadsim_ros.sensors.description import Sensor
from quadsim_ros.sensors.gnss import Gnss
from quadsim_ros.sensors.imu import Imu
from quadsim_ros.sensors.magnetometer import Magnetometer
from quadsim_ros.sensors.range_finder import RangeFinder
from quadsim_ros.sensors.registry import SENSORS

Kind = TypeVar("Kind", bound=Sensor)


def _with_every_sensor(cls: type) -> type:
    """Give each sensor in the registry its key. The class spells some out, for type checkers."""
    for name, sensor in SENSORS.items():
        cls.__annotations__[name] = sensor | None
        setattr(cls, name, field("ideal if left out", None))
    return cls


@dataclass(frozen=True, kw_only=True)
@_with_every_sensor
class Sensors:
    """A vehicle's sensors as its file gives them. One that is None is there, and ideal."""

    ideal: bool = field("true makes every sensor ideal", False)
    imu: Imu | None = None
    magnetometer: Magnetometer | None = None
    barometer: Barometer | None = None
    gnss: Gnss | None = None
    range: RangeFinder | None = None

    @property
    def absent(self) -> list[str]:
        """The names of the sensors that the vehicle does not have."""
        parts = vars(self).items()
        return [name for name, part in parts if isinstance(part, Sensor) and not part.present]

    @property
    def simulated(self) -> list[Sensor]:
        """`effective` of every sensor in the registry, the absent ones too."""
        return [self.effective(kind) for kind in SENSORS.values()]

    def latency(self, name: str) -> float:
        """How long after its stamp that sensor sends a sample, in s."""
        return getattr(self.effective(SENSORS[name]), "latency", 0.0)

    def require(self, name: str, user: str) -> None:
        """Refuse `user`, such as "the estimator", if that sensor is absent."""
        if name in self.absent:
            raise InputError(
                f"{user} needs the {name}, but the vehicle's sensors.{name}.present is false"
            )

    def effective(self, kind: type[Kind]) -> Kind:
        """The sensor of this kind, without its errors if it is ideal."""
        given: Kind | None = getattr(self, kind.name)
        if given and not (given.ideal or self.ideal):
            return given
        perfect: dict[str, Any] = dict.fromkeys(kind.errors, 0.0)
        perfect |= dict.fromkeys(kind.ranges, math.inf)
        return dataclasses.replace(given or kind(), ideal=True, **perfect)
