"""An external pose as MAVLink messages, in north, east, down and forward, right, down."""

import math
from dataclasses import replace
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from quadsim_ros.autopilots.frames import attitude_wxyz, to_frd, to_ned
from quadsim_ros.autopilots.instant import ExternalPose
from quadsim_ros.maths.quaternions import roll_pitch_yaw
from quadsim_ros.specs.world import Origin

_DIAGONAL = (0, 6, 11, 15, 18, 20)  # in the upper triangle of a covariance of six
_LEAST_ALTITUDE = 0.011  # m
_UNKNOWN = (math.nan,) * 3


def odometry(time: int, pose: ExternalPose, frame: int = mavlink.MAV_FRAME_LOCAL_NED) -> Any:
    """ODOMETRY. `time` is when the pose was taken, in µs."""
    velocity, rates = _UNKNOWN, _UNKNOWN
    if pose.velocity is not None:
        velocity, rates = to_frd(pose.velocity), to_frd(pose.rates)
    return mavlink.MAVLink_odometry_message(
        *(time, frame, mavlink.MAV_FRAME_BODY_FRD, *to_ned(pose.position)),
        *(attitude_wxyz(pose.orientation), *velocity, *rates),
        *(_pose_covariance(pose), _covariance(*pose.velocity_variance)),
        estimator_type=mavlink.MAV_ESTIMATOR_TYPE_VISION,  # PX4 never fuses the type MOCAP
    )


class ArdupilotPoseWriter:
    """Encodes what ArduPilot gets on the serial port of its external navigation."""

    def __init__(self) -> None:
        component = mavlink.MAV_COMP_ID_VISUAL_INERTIAL_ODOMETRY
        self._mavlink = mavlink.MAVLink(None, srcSystem=1, srcComponent=component)

    def pose(self, time: int, pose: ExternalPose) -> bytes:
        """`time` is when it was taken, in µs."""
        if pose.velocity is not None:  # it takes this frame alone, for north, east, down
            return pack(self._mavlink, odometry(time, pose, mavlink.MAV_FRAME_LOCAL_FRD))
        # Its ODOMETRY cannot leave the velocity out.
        w, x, y, z = attitude_wxyz(pose.orientation)
        values = *to_ned(pose.position), *roll_pitch_yaw((x, y, z, w)), _pose_covariance(pose)
        return pack(self._mavlink, mavlink.MAVLink_vision_position_estimate_message(time, *values))

    def origin(self, origin: Origin) -> bytes:
        """For whichever system gets it."""
        # At an altitude of 0 cm it resets its datum each second, and its height climbs with that.
        if abs(origin.altitude) < _LEAST_ALTITUDE:
            origin = replace(origin, altitude=_LEAST_ALTITUDE)
        return pack(self._mavlink, global_origin(0, origin))


def global_origin(system: int, origin: Origin) -> Any:
    """SET_GPS_GLOBAL_ORIGIN, which tells a firmware where on the earth the poses count from."""
    latitude, longitude, altitude = origin.geodetic
    place = round(latitude * 1e7), round(longitude * 1e7), round(altitude * 1e3)
    return mavlink.MAVLink_set_gps_global_origin_message(system, *place)


def pack(sender: Any, message: Any) -> bytes:
    """The message as the next packet of a pymavlink connection that has no file."""
    packed = message.pack(sender)
    sender.seq = (sender.seq + 1) % 256
    return bytes(packed)


def _pose_covariance(pose: ExternalPose) -> list[float]:
    east, north, up = pose.position_variance
    return _covariance(north, east, up, *pose.attitude_variance)


def _covariance(*variances: float) -> list[float]:
    by_index = dict(zip(_DIAGONAL, variances, strict=False))
    return [by_index.get(index, 0.0) for index in range(21)]
