"""What a firmware is shown of one tick."""

import math
import struct
from typing import Any, NamedTuple

from quadsim_ros.autopilots.navigation import Navigation
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import IDENTITY, Quaternion, compose, inverse, to_world
from quadsim_ros.maths.vectors import ZERO, cross, subtract
from quadsim_ros.physics.readings import OdometryRecord
from quadsim_ros.sensors.imu import Imu
from quadsim_ros.sensors.magnetometer import Magnetometer
from quadsim_ros.sensors.mocap import Mocap
from quadsim_ros.sensors.registry import Samples
from quadsim_ros.sensors.vio import Vio
from quadsim_ros.specs.sensors import Sensors

_MOTION = struct.Struct("13d")  # the start of an ODOMETRY


class ExternalPose(NamedTuple):
    """A measured pose in the world, with the variance along or about each axis; 0 is unknown."""

    age: int  # ns since it was taken
    position: Vector
    orientation: Quaternion
    position_variance: Vector = ZERO
    attitude_variance: Vector = ZERO
    velocity: Vector | None = None  # this, its variance and the rates are in its own axes
    velocity_variance: Vector = ZERO
    rates: Vector = ZERO

    def of_body(self, lever: Vector, mounting: Quaternion) -> "ExternalPose":
        """The body's, if this is of a sensor at that place and turn in the body frame."""
        orientation = compose(self.orientation, inverse(mounting))
        position = subtract(self.position, to_world(orientation, lever))
        pose = self._replace(position=position, orientation=orientation)
        if self.velocity is None:
            return pose
        rates, variance = to_world(mounting, self.rates), self.velocity_variance
        return pose._replace(
            velocity=subtract(to_world(mounting, self.velocity), cross(rates, lever)),
            velocity_variance=variance if mounting == IDENTITY else _thrice(max(variance)),
            rates=rates,
        )


class Instant(NamedTuple):
    """One tick, in our frames and units. A sensor with no new sample is None."""

    span: int  # ns since the instant before
    position: Vector
    velocity: Vector  # in the world
    orientation: Quaternion
    rates: Vector
    imu: tuple[Vector, Vector] | None = None  # rates and specific force, in the body's axes
    magnetic_field: Vector | None = None  # in the body's axes
    pressure: float | None = None
    fix: tuple[Vector, Vector] | None = None  # latitude, longitude, altitude; and velocity
    distance: float | None = None  # of the range finder; an infinity is out of range
    pose: ExternalPose | None = None  # of the body


class InstantReader:
    """Takes each sensor's mounting out of its samples, as if the firmware had been told it."""

    def __init__(self, sensors: Sensors) -> None:
        self._imu_mounting = sensors.effective(Imu).mounting
        self._magnetometer_mounting = sensors.effective(Magnetometer).mounting
        self._pose_sensor = Navigation.of(sensors).sensor

    def read(self, time: int, span: int, samples: Samples, truth: OdometryRecord) -> Instant:
        """From the SAMPLES and the true ODOMETRY of the tick at `time`, in ns since the reset."""
        sensed = dict[str, Any]()
        if (imu := samples["imu"])["fresh"]:
            mounting = self._imu_mounting
            sensed["imu"] = (
                _in_body(mounting, imu["rates"]),
                _in_body(mounting, imu["specific_force"]),
            )
        if (magnetometer := samples["magnetometer"])["fresh"]:
            sensed["magnetic_field"] = _in_body(self._magnetometer_mounting, magnetometer["field"])
        if (barometer := samples["barometer"])["fresh"]:
            sensed["pressure"] = float(barometer["pressure"])
        if (fix := samples["gnss"])["fresh"]:
            sensed["fix"] = _values(fix["geodetic"]), _values(fix["velocity"])
        if (range_finder := samples["range"])["fresh"]:
            sensed["distance"] = float(range_finder["distance"])
        if (sensor := self._pose_sensor) and (sample := samples[sensor.name])["fresh"]:
            sensed["pose"] = _pose(sensor, sample, time).of_body(sensor.position, sensor.mounting)
        # In one call, as a field at a time is slow.
        x, y, z, qx, qy, qz, qw, forward, left, up, p, q, r = _MOTION.unpack_from(truth.data)
        velocity = to_world(orientation := (qx, qy, qz, qw), (forward, left, up))
        return Instant(span, (x, y, z), velocity, orientation, (p, q, r), **sensed)


def _pose(sensor: Mocap | Vio, sample: Any, time: int) -> ExternalPose:
    pose = ExternalPose(
        age=time - int(sample["time"]),
        position=_values(sample["position"]),
        orientation=_values(sample["orientation"]),
        position_variance=_thrice(sensor.noise**2),
        attitude_variance=_thrice(math.radians(sensor.attitude_noise_deg) ** 2),
    )
    if isinstance(sensor, Mocap):
        return pose
    return pose._replace(
        velocity=_values(sample["velocity"]),
        velocity_variance=_thrice(sensor.velocity_noise**2),
        rates=_values(sample["rates"]),
    )


def _values(field: Any) -> Any:
    return tuple(field.tolist())


def _in_body(mounting: Quaternion, field: Any) -> Any:
    return _values(field) if mounting[3] == 1 else to_world(mounting, _values(field))


def _thrice(value: float) -> Vector:
    return value, value, value
