"""What a firmware is to find its position by, given the vehicle's sensors."""

import math
from dataclasses import dataclass

from quadsim_ros.kernel import nanoseconds
from quadsim_ros.sensors.mocap import Mocap
from quadsim_ros.sensors.vio import Vio
from quadsim_ros.specs.sensors import Sensors

# In s. A firmware allows for one fixed delay, so the user's poses are kept until they are this old.
OUTSIDE_DELAY = 0.1


@dataclass(frozen=True)
class Navigation:
    """Without GNSS it flies on a pose: that of `sensor`, or else that on external/odometry."""

    sensor: Mocap | Vio | None
    has_gnss: bool
    has_magnetometer: bool
    has_barometer: bool

    @classmethod
    def of(cls, sensors: Sensors) -> "Navigation":
        """A firmware takes one pose, so motion capture goes before visual odometry."""
        sensor: Mocap | Vio | None = None
        if sensors.has("mocap"):
            sensor = sensors.effective(Mocap)
        elif sensors.has("vio"):
            sensor = sensors.effective(Vio)
        return cls(sensor, *map(sensors.has, ("gnss", "magnetometer", "barometer")))

    @property
    def needs_outside_pose(self) -> bool:
        """Whether none of the vehicle's sensors gives a position."""
        return not (self.sensor or self.has_gnss)

    @property
    def uses_pose(self) -> bool:
        """Whether the firmware is set up for a pose, with or without GNSS."""
        return bool(self.sensor) or not self.has_gnss

    @property
    def pose_gives_heading(self) -> bool:
        """Beside GNSS only for want of a magnetometer, since an odometry's heading drifts."""
        return self.uses_pose and not (self.has_gnss and self.has_magnetometer)

    @property
    def pose_has_velocity(self) -> bool:
        """Whether a velocity may come with the pose."""
        return not isinstance(self.sensor, Mocap)

    def delay_ms(self, tick: float) -> int:
        """How old a pose is when it is sent, which is on a whole tick of that many s."""
        latency = self.sensor.latency if self.sensor else OUTSIDE_DELAY
        return round(1000 * tick * math.ceil(nanoseconds(latency) / nanoseconds(tick)))
