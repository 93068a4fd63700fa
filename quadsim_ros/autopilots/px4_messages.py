"""The MAVLink messages of PX4's simulator_mavlink module."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from quadsim_ros.autopilots.frames import attitude_wxyz, to_frd, to_ned
from quadsim_ros.autopilots.instant import Instant
from quadsim_ros.autopilots.link import BadPacketError
from quadsim_ros.autopilots.pose_messages import odometry, pack
from quadsim_ros.autopilots.px4_setup import range_orientation
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.geodesy import TANGENT_PLANE, configure_plane, to_geodetic
from quadsim_ros.maths.vectors import add, clamp, scale, subtract
from quadsim_ros.sensors.barometer import Barometer
from quadsim_ros.sensors.gnss import Gnss
from quadsim_ros.sensors.imu import Imu
from quadsim_ros.sensors.magnetometer import Magnetometer
from quadsim_ros.sensors.range_finder import RangeFinder
from quadsim_ros.specs.sensors import Sensors
from quadsim_ros.specs.world import Origin

_IMU_BITS, _MAGNETOMETER_BITS, _BAROMETER_BITS = 0x3F, 0x1C0, 0x1A00  # of fields_updated
_LOCKSTEP_FLAG = 1
_GAUSS, _HECTOPASCAL = 1e-4, 100.0
_SHORT = 32767
# PX4 keeps the IMU's samples in 16 bits, and would wrap a larger one.
_MOST_FORCE, _MOST_RATE = _SHORT * 9.80665 / 2048, math.radians(_SHORT * 2000 / 32768)
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_LEAST_GNSS_ERROR = 0.1  # m
_SATELLITES = 12
_LONGEST_RANGE, _LARGEST_VARIANCE = 65534, 254  # cm, cm^2
_NO_SIGNAL, _FULL_SIGNAL = 1, 100


@dataclass(frozen=True)
class Controls:
    """PX4's outputs as throttles from 0 to 1, and whether it says that it runs in lockstep."""

    throttles: list[float]
    lockstep: bool


class Reader:
    """Cuts one connection's stream into messages."""

    def __init__(self) -> None:
        self._parser = mavlink.MAVLink(None)
        self._parser.robust_parsing = True

    @property
    def holds_a_fragment(self) -> bool:
        """Whether the data so far ends within a message."""
        return bool(self._parser.buf_len())

    def read(self, data: bytes) -> Iterator[Controls | BadPacketError]:
        """Yield the controls that this data completes, and an error for each bad packet."""
        for message in self._parser.parse_buffer(data) or ():
            if isinstance(message, mavlink.MAVLink_bad_data):
                yield BadPacketError(f"it is not valid MAVLink ({message.reason})")
            elif isinstance(message, mavlink.MAVLink_unknown):
                yield BadPacketError(f"its kind is {message.get_type()}")
            elif isinstance(message, mavlink.MAVLink_hil_actuator_controls_message):
                yield _controls(message)


def _controls(message: Any) -> Controls:
    armed = message.mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED
    # To PX4, NaN is a motor that is stopped.
    throttles = [min(value, 1.0) if armed and value > 0 else 0.0 for value in message.controls]
    return Controls(throttles, bool(message.flags & _LOCKSTEP_FLAG))


class Writer:
    """Encodes instants as the sensors' messages and, `with_truth`, HIL_STATE_QUATERNION."""

    def __init__(self, sensors: Sensors, origin: Origin, with_truth: bool = True) -> None:
        self._with_truth, self._ground = with_truth, origin.altitude
        self._mavlink = mavlink.MAVLink(None, srcSystem=1, srcComponent=200)
        self._plane = np.zeros(1, TANGENT_PLANE)[0]
        configure_plane(self._plane, origin.geodetic)
        gnss, imu = sensors.effective(Gnss), sensors.effective(Imu)
        errors = [max(math.hypot(part, gnss.noise), _LEAST_GNSS_ERROR) for part in gnss.wander]
        self._accuracy = round(100 * math.hypot(*errors[:2])), round(100 * errors[2])
        # PX4 takes a sensor whose value stays the same for broken, so one without noise ripples.
        self._gyro_ripple = 0.0 if imu.gyro_noise_dps_rthz else 0.003  # rad/s
        self._force_ripple = 0.0 if imu.accel_noise_ug_rthz else 0.02  # m/s^2
        self._field_ripple = 0.0 if sensors.effective(Magnetometer).noise_ut else 0.001  # gauss
        self._pressure_ripple = 0.0 if sensors.effective(Barometer).noise else 0.005  # hPa
        self._range_finder = sensors.effective(RangeFinder)
        self._range_orientation = range_orientation(self._range_finder)[0]
        self._held: list[Any] = []
        self._written = 0
        self._last_velocity: Vector | None = None

    def write(self, clock: int, instant: Instant) -> bytes:
        """The messages of one instant, stamped with PX4's `clock`, in ns."""
        time = clock // 1000
        # PX4 stamps these two by its clock, which shows this instant until the next HIL_SENSOR.
        messages, self._held = self._held, []
        if instant.pose:
            self._held.append(odometry(max(time - instant.pose.age // 1000, 0), instant.pose))
        if instant.distance is not None:
            self._held.append(self._distance(time, instant.distance))
        if instant.fix:
            messages.append(self._fix(time, *instant.fix))
        if self._with_truth:
            messages.append(self._truth(time, instant))
        messages.append(self._sensors(time, instant))  # last, as it sets PX4 going
        self._written += 1
        return b"".join(pack(self._mavlink, message) for message in messages)

    def _sensors(self, time: int, instant: Instant) -> Any:
        phase = self._written * _GOLDEN_ANGLE  # it never repeats, at any sensor's rate
        ripple = math.sin(phase), math.cos(phase), math.sin(2 * phase)
        inertial, field, pressure, updated = [0.0] * 6, (0.0, 0.0, 0.0), 0.0, 0
        if instant.imu:
            rates = add(to_frd(instant.imu[0]), scale(ripple, self._gyro_ripple))
            force = add(to_frd(instant.imu[1]), scale(ripple, self._force_ripple))
            inertial = [clamp(part, -_MOST_FORCE, _MOST_FORCE) for part in force]
            inertial += [clamp(part, -_MOST_RATE, _MOST_RATE) for part in rates]
            updated |= _IMU_BITS
        if instant.magnetic_field:
            field = scale(to_frd(instant.magnetic_field), 1 / _GAUSS)
            field = add(field, scale(ripple, self._field_ripple))
            updated |= _MAGNETOMETER_BITS
        if instant.pressure is not None:
            pressure = instant.pressure / _HECTOPASCAL + ripple[0] * self._pressure_ripple
            updated |= _BAROMETER_BITS
        altitude = self._ground + instant.position[2]
        standard_temperature = 15.0 - 0.0065 * altitude
        return mavlink.MAVLink_hil_sensor_message(
            time, *inertial, *field, pressure, 0.0, altitude, standard_temperature, updated
        )

    def _fix(self, time: int, geodetic: Vector, velocity: Vector) -> Any:
        north, east, down = _shorts(to_ned(velocity), 100)
        course = round(100 * math.degrees(math.atan2(east, north))) % 36000
        return mavlink.MAVLink_hil_gps_message(
            *(time, mavlink.GPS_FIX_TYPE_3D_FIX, *_place(geodetic), *self._accuracy),
            *(round(math.hypot(north, east)), north, east, down, course, _SATELLITES),
        )

    def _distance(self, time: int, distance: float) -> Any:
        sensor = self._range_finder
        least = round(min(100 * sensor.min_range, _LONGEST_RANGE))
        most = round(min(100 * sensor.max_range, _LONGEST_RANGE))
        variance = min(math.ceil((100 * sensor.noise) ** 2), _LARGEST_VARIANCE)
        reading = round(min(100 * distance, most + 1)) if distance > 0 else 0
        x, y, z, w = sensor.mounting
        return mavlink.MAVLink_distance_sensor_message(
            *(time // 1000 % 2**32, least, most, reading, mavlink.MAV_DISTANCE_SENSOR_LASER, 0),
            *(self._range_orientation, variance),
            quaternion=(w, *to_frd((x, y, z))),
            signal_quality=_FULL_SIGNAL if distance >= 0 and reading <= most else _NO_SIGNAL,
        )

    def _truth(self, time: int, instant: Instant) -> Any:
        geodetic = to_geodetic(self._plane, instant.position)
        velocity = to_ned(instant.velocity)
        change = subtract(velocity, self._last_velocity or velocity)
        self._last_velocity = velocity
        # MAVLink says mG, but PX4 reads these as north, east and down in mm/s^2.
        acceleration = _shorts(change, 1000 * NANOSECONDS / instant.span)
        return mavlink.MAVLink_hil_state_quaternion_message(
            *(time, attitude_wxyz(instant.orientation), *to_frd(instant.rates), *_place(geodetic)),
            *(*_shorts(velocity, 100), 0, 0, *acceleration),
        )


def _shorts(values: Vector, factor: float) -> list[int]:
    return [round(clamp(value * factor, -_SHORT, _SHORT)) for value in values]


def _place(geodetic: Vector) -> tuple[int, int, int]:
    latitude, longitude, altitude = geodetic
    return round(latitude * 1e7), round(longitude * 1e7), round(clamp(altitude, -2e6, 2e6) * 1e3)
