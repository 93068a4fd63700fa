"""Every sensor that is sampled on each tick, which is all but the cameras.

To add one, import its class below the others. The imports' order is that of the fields of
`Sensors` and `Measurements`.
"""

# ruff: noqa: F401, I001
from typing import Annotated, TypeAlias

from quadsim_ros.kernel import Record, Records, layout
from quadsim_ros.sensors.description import Sensor

from quadsim_ros.sensors.imu import Imu
from quadsim_ros.sensors.magnetometer import Magnetometer
from quadsim_ros.sensors.barometer import Barometer
from quadsim_ros.sensors.gnss import Gnss
from quadsim_ros.sensors.range_finder import RangeFinder
from quadsim_ros.sensors.mocap import Mocap
from quadsim_ros.sensors.vio import Vio
from quadsim_ros.sensors.lidar import Lidar

_IMPORTED = [each for each in [*globals().values()] if Sensor in getattr(each, "__mro__", ())[1:]]
SENSORS: dict[str, type[Sensor]] = {each.name: each for each in _IMPORTED}
# The sensor that each name in a world's `fault` belongs to.
FAULT_TARGETS = {name: each for each in SENSORS.values() for name in (each.name, *each.parts)}

# The latest sample of each, as its messages carry it.
SAMPLES = layout(**{name: sensor.layouts[1] for name, sensor in SENSORS.items()})
Samples: TypeAlias = Annotated[Record, SAMPLES]
SamplesArray: TypeAlias = Annotated[Records, SAMPLES]
