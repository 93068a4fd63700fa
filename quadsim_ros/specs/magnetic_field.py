"""The earth's magnetic field at a place, from the World Magnetic Model."""

import functools
import importlib.util

from quadsim_ros.errors import install_hint
from quadsim_ros.formats.notices import notify
from quadsim_ros.formats.schema import Vector

_MODEL, _YEAR = "wmm/WMM_2025.COF", 2025.0  # fixed, so that a flight is the same on any day


def field_at(geodetic: Vector) -> Vector | None:
    """East, north and up in uT, at degrees and m. None, with a notice, without the library."""
    if importlib.util.find_spec("pygeomag") is None:
        notify(
            "the magnetic field does not follow the origin, so a compass there is wrong. Give "
            f"magnetic_field_ut in the world, or: {install_hint('pygeomag', 'px4')}"
        )
        return None
    return _modelled(*geodetic)


@functools.lru_cache
def _modelled(latitude: float, longitude: float, altitude: float) -> Vector:
    from pygeomag import GeoMag

    found = GeoMag(_MODEL).calculate(latitude, longitude, altitude / 1000, _YEAR)
    return round(found.y / 1000, 3), round(found.x / 1000, 3), round(-found.z / 1000, 3)
