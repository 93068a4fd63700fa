"""Works out what the columns of a table of waypoints mean, and their units."""

import math
import re

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.formats.table import Table
from quadsim_ros.kernel import Floats
from quadsim_ros.specs.world import Origin


def _axis(letter: str, *others: str) -> tuple[str, ...]:
    forms = ("{}", "p{}", "t{}", "pos{}", "{}pos", "position{}", "{}position", "prsr{}")
    return (*(form.format(letter) for form in forms), *others)


def _direction(word: str, *others: str) -> tuple[str, ...]:
    forms = ("{}", "p{}", "pos{}", "{}pos", "position{}", "{}position")
    return (*(form.format(name) for name in (word, word[0]) for form in forms), *others)


_HEIGHTS = ("height", "relalt", "altrel", "agl", "altitude", "alt", "h")
# Without spaces, punctuation or units. Of two columns for one role, the earlier name wins.
_NAMES = {
    "x": _axis("x"),
    "y": _axis("y"),
    "z": _axis("z", *_direction("up", "zenu", "enuz", "zup"), *_HEIGHTS),
    "east": _direction("east", "easting", "yned", "nedy", "yeast", "xenu", "enux", "xeast"),
    "north": _direction("north", "northing", "xned", "nedx", "xnorth", "yenu", "enuy", "ynorth"),
    "sea level": ("amsl", "msl", "altamsl", "altmsl", "altitudeamsl", "elevation", "ele"),
    "down": _direction("down", "zned", "nedz", "zdown"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "long", "lng"),
    "time": ("time", "t", "timestamp", "stamp", "secs", "sec", "seconds"),
    "yaw": ("yaw", "psi", "heading", "hdg"),
    "attitude": ("qw", "quatw", "orientationw", "qrsw"),
    "hold": (
        *("hold", "holdtime", "wait", "waittime", "waitingtime"),
        *("delay", "dwell", "pause", "hover", "loiter"),
    ),
    "speed": ("speed", "velocity", "vel", "v"),
}
_LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 1e-3, "km": 1e3, "ft": 0.3048, "feet": 0.3048, "in": 0.0254}
_LENGTHS |= dict.fromkeys(("meter", "meters", "metre", "metres"), 1.0)
_TIMES = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
_DEGREES = dict.fromkeys(("deg", "degree", "degrees", "°"), 1.0)
_ANGLES = _DEGREES | dict.fromkeys(("rad", "radians"), math.degrees(1))
_SPEEDS = {"m/s": 1.0, "mps": 1.0, "ms": 1.0, "km/h": 1 / 3.6, "kmh": 1 / 3.6, "mph": 0.44704}
_UNITS = {"time": _TIMES, "hold": _TIMES, "speed": _SPEEDS}
_UNITS |= dict.fromkeys(("yaw", "latitude", "longitude"), _ANGLES)
_BRACKETS = re.compile(r"(.*?)\s*[(\[](.*)[)\]]")
_SUFFIX = re.compile(r"(.*?)[\s_/]+(?:in[\s_])?(m[/_]s|km/h|[^\s_/]+)")
_TUM = ("time", "x", "y", "z", "qx", "qy", "qz", "attitude")
_ROTORS = ("hold", "x", "y", "z", "yaw")


class Columns:
    """A table's columns by role, such as "x", "latitude" or "time"; `role in columns` asks."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.notices: list[str] = []
        self.home: Origin | None = None  # once latitudes have been read
        self._found = _by_name(table.header)
        self._settle_axes()
        if not self._found:
            roles = self._by_position()
            self._found = {role: (column, "") for column, role in enumerate(roles)}
            if roles == _ROTORS:
                self._found["yaw"] = (roles.index("yaw"), "deg")
        self._check_position()
        used = {column for role, (column, _) in self._found.items() if role != "attitude"}
        unused = [name for column, name in enumerate(table.header) if name and column not in used]
        if unused and "time" not in self:
            self.notices.append(f"these columns are skipped: {', '.join(unused)}")

    def __contains__(self, role: str) -> bool:
        return role in self._found

    def has_unit(self, role: str) -> bool:
        """Whether the unit of a role that has a column is known, and need not be guessed."""
        return bool(self._found[role][1])

    def values(self, role: str, optional: bool = False) -> Floats:
        """A role's column in metres, seconds and degrees; all NaN if the role has none."""
        if role not in self:
            return np.full(len(self.table), math.nan)
        column, unit = self._found[role]
        units = _UNITS.get(role, _LENGTHS)
        if unit and unit not in units:
            raise InputError(
                f"{self.table.path}: {self.table.title(column)}: unknown unit; "
                f"allowed: {', '.join(units)}"
            )
        return self.table.numbers(column, optional) * units.get(unit, 1.0)

    def _settle_axes(self) -> None:
        """Assign the columns so that x is east and y is north."""
        found = self._found
        if "x" in found and "y" in found and "down" in found:
            if "z" in found or "sea level" in found:
                del found["down"]  # it is something else, such as a distance "d"
            else:
                found["x"], found["y"] = found["y"], found["x"]
                self.notices.append("the height counts down, so x is taken as north and y as east")
        for axis, direction in (("x", "east"), ("y", "north")):
            if direction in found:
                found.setdefault(axis, found.pop(direction))

    def _by_position(self) -> tuple[str, ...]:
        table = self.table
        if table.width == len(_TUM):
            if table.header:
                self.notices.append(
                    "the header names no known column, so the first four are taken as t, x, y, z"
                )
            return _TUM
        if table.width in (2, 3):
            if table.header:
                self.notices.append("the header names no known column, so it is taken as x, y, z")
            if table.width == 2:
                self.notices.append("there are only two columns, so the route has no heights")
            if not _looks_geographic(table):
                return ("x", "y", "z")[: table.width]
            self.notices.append("the columns are taken as latitude, longitude and altitude")
            return ("latitude", "longitude", "z")[: table.width]
        if table.width in (4, 5) and not table.header and (roles := _four_or_five(table)):
            names = ", ".join(roles).replace("hold", "wait").replace("time", "t")
            unit = " in degrees, as RotorS has them" * (roles == _ROTORS)
            self.notices.append(f"there is no header, so the columns are taken as {names}{unit}")
            return roles
        raise table.error(
            0,
            f"cannot tell what the {table.width} columns mean; name them in a header, such as "
            '"x,y,z,yaw", "wait,x,y,z,yaw", "t,x,y,z" or "latitude,longitude,altitude"',
        )

    def _check_position(self) -> None:
        geographic = "latitude" in self or "longitude" in self
        if geographic and "x" in self and "y" in self:  # a log that holds both
            self._found.pop("latitude", None)
            self._found.pop("longitude", None)
            geographic = False
        missing = [r for r in (("latitude", "longitude") if geographic else "xy") if r not in self]
        has_height = any(role in self for role in ("z", "down", "sea level"))
        # Only a table with no other column is flat: the other might be a misspelt height.
        if not has_height and len(self._found) < self.table.width:
            missing.append("altitude" if geographic else "z")
        if missing:
            names = ", ".join(self.table.header)
            raise InputError(
                f'{self.table.path}: no column "{missing[0]}" among {names}; '
                "expected x, y, z or latitude, longitude, altitude"
            )


def _four_or_five(table: Table) -> tuple[str, ...]:
    """The roles of columns that have no names; none if they are in doubt."""
    first, steps = table.numbers(0), np.diff(table.numbers(0))
    rises = bool((steps > 0).all())
    if _looks_geographic(table):
        return ("latitude", "longitude", "z", "yaw") if table.width == 4 else ()
    if rises and len(first) >= 20 and np.median(steps) < 1:
        return ("time", "x", "y", "z") if table.width == 4 else ()
    if table.width == 4:
        return () if rises else ("x", "y", "z", "yaw")
    # A few waits may rise by chance, but times and row numbers do so from 0, or for long.
    may_be_counted = rises and len(first) > 1 and (first[0] == 0 or len(first) > 4)
    may_end_in_a_wait = first[0] == 0 and table.numbers(3)[0] <= 0  # as x, y, z, yaw, wait
    return () if may_be_counted or may_end_in_a_wait or first.min() < 0 else _ROTORS


def _by_name(header: tuple[str, ...]) -> dict[str, tuple[int, str]]:
    """The column and the unit of each role."""
    named: dict[str, tuple[int, str]] = {}
    for column, heading in enumerate(header):
        name, unit = _name_and_unit(heading)
        named.setdefault(re.sub(r"[\W_]", "", name), (column, unit))
    found = {role: [named[n] for n in names if n in named] for role, names in _NAMES.items()}
    return {role: columns[0] for role, columns in found.items() if columns}


def _name_and_unit(heading: str) -> tuple[str, str]:
    if match := _BRACKETS.fullmatch(heading):
        return match[1], match[2].strip()
    if match := _SUFFIX.fullmatch(heading):
        unit = match[2].replace("_", "/")
        if any(unit in units for units in (_LENGTHS, _TIMES, _ANGLES, _SPEEDS)):
            return match[1], unit
    return heading, ""


def _looks_geographic(table: Table) -> bool:
    """As metres, these would be a route a few centimetres across and far from the origin."""
    first, second = table.numbers(0), table.numbers(1)
    span = max(np.ptp(first), np.ptp(second))
    in_range = abs(first[0]) <= 90 and abs(second[0]) <= 180
    return bool(in_range and 0 < span < 0.2 and math.hypot(first[0], second[0]) > 10)
