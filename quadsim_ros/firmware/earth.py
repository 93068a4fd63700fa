"""Between the world's metres, and a firmware's latitudes and local frame."""

import pymap3d
from pymap3d import rcurve

from quadsim_ros.firmware.dialect import Dialect
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.vectors import ZERO


class Earth:
    """The earth of a firmware's GNSS, about an `anchor`: the degrees and m of a world's `place`."""

    def __init__(
        self, dialect: Dialect, anchor: Vector, place: Vector = ZERO, has_gnss: bool = True
    ) -> None:
        """Without GNSS it works out its degrees from a pose in m, on its sphere."""
        radius = dialect.earth_radius
        sphere, wgs84 = pymap3d.Ellipsoid(radius, radius), pymap3d.Ellipsoid.from_name("wgs84")
        self._shape = shape = wgs84 if has_gnss and not dialect.has_own_gnss else sphere
        self._anchor, self._place = anchor, place
        # The world's metres east, north and up in one of the firmware's: up to 0.6 % off.
        east, north = rcurve.transverse(anchor[0], shape), rcurve.meridian(anchor[0], shape)
        self.scale: Vector = float(east) / radius, float(north) / radius, 1.0

    def degrees(self, east: float, north: float) -> tuple[float, float]:
        """The latitude and longitude of a place in the world."""
        way = east - self._place[0], north - self._place[1], 0.0
        latitude, longitude, _ = pymap3d.enu2geodetic(*way, *self._anchor, self._shape)
        return float(latitude), float(longitude)

    def metres(self, latitude: float, longitude: float) -> tuple[float, float]:
        """East and north in the world."""
        place = latitude, longitude, self._anchor[2]
        east, north, _ = pymap3d.geodetic2enu(*place, *self._anchor, self._shape)
        return float(east) + self._place[0], float(north) + self._place[1]
