"""Every sensor but the camera."""

from typing import Annotated, TypeAlias

from quadsim_ros.kernel import Record, Records, layout
from quadsim_ros.sensors.barometer import PRESSURE_SAMPLE
from quadsim_ros.sensors.gnss import FIX
from quadsim_ros.sensors.imu import IMU_SAMPLE
from quadsim_ros.sensors.magnetometer import FIELD_SAMPLE
from quadsim_ros.sensors.range_finder import RANGE_SAMPLE

# The latest of each, as its message carries it. `fresh` says that it goes out on this tick.
SAMPLES = layout(
    imu=IMU_SAMPLE,
    magnetometer=FIELD_SAMPLE,
    barometer=PRESSURE_SAMPLE,
    gnss=FIX,
    range=RANGE_SAMPLE,
)
Samples: TypeAlias = Annotated[Record, SAMPLES]
SamplesArray: TypeAlias = Annotated[Records, SAMPLES]
