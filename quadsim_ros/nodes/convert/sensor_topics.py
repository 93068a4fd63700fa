"""The sensors' messages: filling them for the simulator, and reading them for the estimator."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import FluidPressure, Imu, MagneticField, NavSatFix, NavSatStatus, Range
from std_msgs.msg import Header

from quadsim_ros.kernel import NANOSECONDS, Record
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.messages import BadMessageError, check_finite, set_xyz, set_xyzw, xyz
from quadsim_ros.sensors.gnss import wander_of
from quadsim_ros.sensors.magnetometer import MICROTESLA
from quadsim_ros.specs import sensors as spec
from quadsim_ros.stack.distribution import set_range_variance
from quadsim_ros.stack.frames import frame_name, imu_frame

# The part of SAMPLES that each topic carries.
SENSOR_OF = {
    "imu/mag": "magnetometer",
    "pressure": "barometer",
    "gnss/fix": "gnss",
    "gnss/velocity": "gnss",
    "range": "range",
    "imu/data": "imu",
}
# The range is that of one ray. RViz and costmaps need a cone, so it gets a small lidar's.
_BEAM_WIDTH = math.radians(2.0)


def absent_topics(sensors: spec.Sensors) -> list[str]:
    return [topic for topic, sensor in SENSOR_OF.items() if sensor in sensors.absent]


class SensorTopics:
    """Covariances hold what varies from sample to sample or wanders, and no constant bias."""

    def __init__(self, node: StackNode) -> None:
        self._node = node
        self._publisher_of = {"sim/sensors": node.publisher("sim/sensors")}

    def restart(self, sensors: spec.Sensors, epoch: int) -> None:
        self._epoch, self._ideal_imu = epoch, sensors.effective(spec.Imu).ideal
        self._messages = _blank_messages(sensors)
        frames = {"imu/data": imu_frame(sensors), "range": "range_link"}
        for topic, message in self._messages.items():
            frame = frame_name(self._node.namespace, frames.get(topic, "base_link"))
            message.header.frame_id = self._node.world_frame if topic == "gnss/velocity" else frame
        self._list = Header()
        self._advertise(absent_topics(sensors))

    def _advertise(self, absent: list[str]) -> None:
        """At every restart, since a new vehicle may have other sensors."""
        for topic in absent:
            self._node.remove_publisher(topic)
        topics = (topic for topic in (*SENSOR_OF, "sim/sensors") if topic not in absent)
        self._publisher_of = {topic: self._node.publisher(topic) for topic in topics}

    def publish(self, time: int, samples: Record) -> None:
        sent = [topic for topic, sensor in SENSOR_OF.items() if samples[sensor]["fresh"]]
        for topic in sent:
            if self._publisher_of[topic].get_subscription_count():
                message, sample = self._messages[topic], samples[SENSOR_OF[topic]]
                taken_at = int(sample["time"]) if SENSOR_OF[topic] == "gnss" else time
                self._set_stamp(message.header, taken_at)
                self._fill(topic, message, sample)
                self._publisher_of[topic].publish(message)
        if self._publisher_of["sim/sensors"].get_subscription_count():
            self._list.frame_id = " ".join(sent)
            self._set_stamp(self._list, time)
            self._publisher_of["sim/sensors"].publish(self._list)

    def _set_stamp(self, header: Any, time: int) -> None:
        header.stamp.sec, header.stamp.nanosec = divmod(self._epoch + time, NANOSECONDS)

    def _fill(self, topic: str, message: Any, sample: Record) -> None:
        match topic:
            case "imu/data":
                set_xyz(message.angular_velocity, sample["rates"].tolist())
                set_xyz(message.linear_acceleration, sample["specific_force"].tolist())
                message.angular_velocity_covariance[::4] = sample["rate_variance"]
                message.linear_acceleration_covariance[::4] = sample["force_variance"]
                if self._ideal_imu:
                    set_xyzw(message.orientation, sample["orientation"].tolist())
            case "imu/mag":
                set_xyz(message.magnetic_field, sample["field"].tolist())
            case "pressure":
                message.fluid_pressure = float(sample["pressure"])
            case "gnss/fix":
                message.latitude, message.longitude, message.altitude = sample["geodetic"].tolist()
            case "gnss/velocity":
                set_xyz(message.twist.linear, sample["velocity"].tolist())
            case "range":
                message.range = float(sample["distance"])


def _blank_messages(sensors: spec.Sensors) -> dict[str, Any]:
    gnss, barometer = sensors.effective(spec.Gnss), sensors.effective(spec.Barometer)
    beam = sensors.effective(spec.RangeFinder)
    imu, field, fix = Imu(), MagneticField(), NavSatFix()
    if not sensors.effective(spec.Imu).ideal:
        imu.orientation_covariance[0] = -1.0
    field_noise = sensors.effective(spec.Magnetometer).noise_ut * MICROTESLA
    field.magnetic_field_covariance[::4] = field_noise**2
    fix.status = NavSatStatus(status=NavSatStatus.STATUS_FIX, service=NavSatStatus.SERVICE_GPS)
    fix.position_covariance[::4] = np.square(wander_of(gnss)) + gnss.noise**2
    fix.position_covariance_type = NavSatFix.COVARIANCE_TYPE_KNOWN
    distance = Range(
        radiation_type=Range.INFRARED,
        field_of_view=_BEAM_WIDTH,
        min_range=beam.min_range,
        max_range=beam.max_range,
    )
    set_range_variance(distance, beam.noise**2)
    return {
        "imu/data": imu,
        "imu/mag": field,
        "pressure": FluidPressure(variance=barometer.noise**2 + barometer.wander**2),
        "gnss/fix": fix,
        "gnss/velocity": TwistStamped(),
        "range": distance,
    }


def _finite(*values: float) -> tuple[float, ...]:
    check_finite(values)
    return values


def _read_fix(fix: Any) -> dict[str, Any]:
    if fix.status.status < NavSatStatus.STATUS_FIX:
        raise BadMessageError("its status says that there is no fix")
    return {"geodetic": _finite(fix.latitude, fix.longitude, fix.altitude)}


# What the estimator takes from each message, as fields of that sensor's sample.
READERS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "imu/data": lambda message: {
        "rates": xyz(message.angular_velocity),
        "specific_force": xyz(message.linear_acceleration),
        "rate_variance": _finite(message.angular_velocity_covariance[0])[0],
        "force_variance": _finite(message.linear_acceleration_covariance[0])[0],
    },
    "imu/mag": lambda message: {"field": xyz(message.magnetic_field)},
    "pressure": lambda message: {"pressure": _finite(message.fluid_pressure)[0]},
    "gnss/fix": _read_fix,
    "gnss/velocity": lambda message: {"velocity": xyz(message.twist.linear)},
    "range": lambda message: {"distance": message.range},
}
AIDING_TOPICS = tuple(topic for topic in READERS if topic != "range")
