"""Between the world's east, north, up and WGS-84. A kernel cannot call pymap3d, which tests it."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    from_roll_pitch_yaw,
    quaternion,
    to_body,
    to_world,
)
from quadsim_ros.maths.vectors import VECTOR, add, subtract, vector

_EQUATOR = 6378137.0  # m
_SQUASH = 1.0 - 1.0 / 298.257223563  # polar over equatorial radius
_ECCENTRICITY_SQUARED = 1.0 - _SQUASH * _SQUASH

# The world's frame within the earth-centred, earth-fixed one.
TANGENT_PLANE = layout(position=VECTOR, orientation=QUATERNION)
TangentPlane: TypeAlias = Annotated[Record, TANGENT_PLANE]


def configure_plane(plane: TangentPlane, origin: Vector) -> None:
    """Place the world's frame at a latitude and a longitude in degrees, and a height in m."""
    roll, yaw = math.radians(90 - origin[0]), math.radians(90 + origin[1])
    plane["position"] = _earth_centred(origin)
    plane["orientation"] = from_roll_pitch_yaw(roll, 0.0, yaw)


@kernel
def _earth_centred(geodetic: Vector) -> Vector:
    latitude, longitude, height = math.radians(geodetic[0]), math.radians(geodetic[1]), geodetic[2]
    sine = math.sin(latitude)
    normal = _EQUATOR / math.sqrt(1.0 - _ECCENTRICITY_SQUARED * sine * sine)
    from_axis = (normal + height) * math.cos(latitude)
    above_equator = (normal * _SQUASH * _SQUASH + height) * sine
    return from_axis * math.cos(longitude), from_axis * math.sin(longitude), above_equator


@kernel
def to_local(plane: TangentPlane, geodetic: Vector) -> Vector:
    """East, north and up in m, from latitude and longitude in degrees and a height in m."""
    offset = subtract(_earth_centred(geodetic), vector(plane["position"]))
    return to_body(quaternion(plane["orientation"]), offset)


@kernel
def to_geodetic(plane: TangentPlane, local: Vector) -> Vector:
    """Latitude and longitude in degrees, and height above the ellipsoid, by Bowring's method."""
    x, y, z = add(vector(plane["position"]), to_world(quaternion(plane["orientation"]), local))
    from_axis, bulge = math.sqrt(x * x + y * y), _ECCENTRICITY_SQUARED * _EQUATOR
    reduced = math.atan2(z, _SQUASH * from_axis)
    sine, cosine = math.sin(reduced), math.cos(reduced)
    latitude = math.atan2(
        z + bulge / _SQUASH * sine * sine * sine, from_axis - bulge * cosine * cosine * cosine
    )
    sine = math.sin(latitude)
    surface = _EQUATOR * math.sqrt(1.0 - _ECCENTRICITY_SQUARED * sine * sine)
    height = from_axis * math.cos(latitude) + z * sine - surface
    return math.degrees(latitude), math.degrees(math.atan2(y, x)), height
