"""Latitude and longitude as metres from home."""

import math
from dataclasses import dataclass

from quadsim_ros.formats.limits import MAX_RANGE
from quadsim_ros.mission.importers.itinerary import Refusal, within
from quadsim_ros.specs.world import Origin


@dataclass(frozen=True)
class Home:
    """The place on the earth, in degrees, that becomes the world's origin."""

    latitude: float
    longitude: float
    altitude: float = math.nan  # m above sea level; NaN if the file does not say

    def __post_init__(self) -> None:
        _check(self.latitude, self.longitude)
        if not math.isnan(self.altitude):
            within("the altitude", self.altitude, (-1e3, 1e4), "m")

    @property
    def origin(self) -> Origin:
        """Home as a world's origin, at sea level if its altitude is unknown."""
        level = 0.0 if math.isnan(self.altitude) else self.altitude
        return Origin(latitude_deg=self.latitude, longitude_deg=self.longitude, altitude=level)

    def east_north(self, latitude: float, longitude: float) -> tuple[float, float]:
        """A place in degrees, as m east and north of home. Refuses one beyond MAX_RANGE."""
        import pymap3d  # only files with latitudes need it

        _check(latitude, longitude)
        level = self.origin.altitude
        east, north, up = pymap3d.geodetic2enu(
            latitude, longitude, level, self.latitude, self.longitude, level
        )
        distance = math.hypot(east, north, up)
        if distance > MAX_RANGE:
            raise Refusal(
                f"{latitude:g}, {longitude:g} is {distance / 1e3:.0f} km from home at "
                f"{self.latitude:g}, {self.longitude:g}; allowed: up to {MAX_RANGE / 1e3:g} km"
            )
        return float(east), float(north)


def _check(latitude: float, longitude: float) -> None:
    within("the latitude", latitude, (-90, 90), "degrees")
    within("the longitude", longitude, (-180, 180), "degrees")
