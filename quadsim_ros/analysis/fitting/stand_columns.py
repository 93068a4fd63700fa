"""Tells from a stand's headings which column holds what, and in which unit."""

import math
import re
from dataclasses import dataclass

from quadsim_ros.errors import InputError
from quadsim_ros.formats.table import Table

_GRAM = 9.80665e-3
_FORCES = {"n": 1.0, "mn": 1e-3, "newton": 1.0, "newtons": 1.0, "gram": _GRAM, "grams": _GRAM} | {
    name + suffix: grams * _GRAM
    for name, grams in {"g": 1, "kg": 1000, "oz": 28.349523125, "lb": 453.59237}.items()
    for suffix in ("", "f")
}
_LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 1e-3, "in": 0.0254, "ft": 0.3048}
# The order matters: of two readings of "mnm" or "mmn", the force comes first.
_TORQUES = {b + a: x * y for a, x in _FORCES.items() for b, y in _LENGTHS.items()} | {
    a + b: x * y for a, x in _FORCES.items() for b, y in _LENGTHS.items()
}
_SPEEDS = (
    {"rad/s": 1.0, "rads": 1.0}
    | dict.fromkeys(("rpm", "1/min", "r/min", "rev/min"), math.tau / 60)
    | dict.fromkeys(("hz", "rps", "rev/s"), math.tau)
)


@dataclass(frozen=True)
class _Quantity:
    names: str  # a pattern for one word of the heading
    units: dict[str, float]  # to SI; "" if the unit may be left out
    allowed: str


_QUANTITIES = {
    "torque": _Quantity("torque|moment|mz", _TORQUES, "N m, N mm, kgf cm, lbf ft, ozf in"),
    "thrust": _Quantity("thrust|force|fz", _FORCES, "N, mN, gf, kgf, ozf, lbf"),
    "speed": _Quantity("speed|e?rpm|omega", _SPEEDS, "rpm, rad/s, Hz"),
    "voltage": _Quantity("voltage|volts|vbatt?", {"": 1, "v": 1, "mv": 1e-3}, "V, mV"),
    "current": _Quantity("current|amps", {"": 1, "a": 1, "ma": 1e-3}, "A, mA"),
    "throttle": _Quantity("throttle|pwm|signal", {"": 1, "μs": 1, "us": 1, "%": 0.01}, "us, %"),
    "time": _Quantity("time|t", {"": 1, "s": 1, "ms": 1e-3}, "s, ms"),
    "ct": _Quantity("ct", {"": 1}, "none"),
    "cp": _Quantity("cp", {"": 1}, "none"),
    "advance": _Quantity("j", {"": 1}, "none"),
}
_INCIDENTAL = ("throttle", "time")
_TELLING_UNITS = {"rpm": "speed", "nm": "torque"}  # whatever the name
_OTHER = re.compile(
    "efficiency|power|coefficient|air|wind|settling|target|setpoint|limit|std|[fm][xy]"
)
_BRACKETED = re.compile(r"(.*)[(\[](.*)[)\]]")


@dataclass(frozen=True)
class Column:
    """A column of a stand's table, with the factor from its unit to SI."""

    index: int
    words: tuple[str, ...]  # of its name
    unit: str
    to_si: float


def find_columns(table: Table) -> dict[str, list[Column]]:
    """The columns of each quantity, from left to right."""
    found: dict[str, list[Column]] = {name: [] for name in _QUANTITIES}
    unreadable: dict[str, tuple[int, str]] = {}
    for index, heading in enumerate(table.header):
        bracketed = _BRACKETED.fullmatch(heading)
        words = tuple(re.findall(r"[^\W\d_]+|\d+|%", bracketed[1] if bracketed else heading))
        written = re.sub(r"[^\w/%]|_", "", bracketed[2]) if bracketed else None
        name = _quantity_named(words, written)
        if name is None or not _holds_readings(table, index, name):
            continue
        quantity = _QUANTITIES[name]
        unit = _unit_among(words, quantity) if written is None else written
        if unit in quantity.units:
            found[name].append(Column(index, words, unit, quantity.units[unit]))
        elif name not in _INCIDENTAL:
            unreadable.setdefault(name, (index, unit))
    for name, (index, unit) in unreadable.items():
        if not found[name]:
            problem = f'the unit "{unit}" is not known' if unit else "it has no unit"
            allowed = _QUANTITIES[name].allowed
            raise InputError(
                f"{table.path}: {table.title(index)}: {problem}; write it as in "
                f'"{name} ({allowed.split(",")[0]})"; allowed: {allowed}'
            )
    return found


def _quantity_named(words: tuple[str, ...], unit: str | None) -> str | None:
    if any(map(_OTHER.fullmatch, words)):
        return None
    if unit in _TELLING_UNITS:
        return _TELLING_UNITS[unit]
    named = (n for n, q in _QUANTITIES.items() if any(re.fullmatch(q.names, w) for w in words))
    return next(named, None)


def _holds_readings(table: Table, index: int, name: str) -> bool:
    """A time of day is passed over, but text among the thrusts is left to be refused."""
    return not (table.is_blank(index) or (name in _INCIDENTAL and table.holds_text(index)))


def _unit_among(words: tuple[str, ...], quantity: _Quantity) -> str:
    """The unit among a heading's words, as in thrust_n, torque_n_m and rpm2; or else empty."""
    names = [word for word in words if not word.isdigit()]
    endings = ["".join(names[-2:]), *names[::-1]]
    return next((ending for ending in endings if ending in quantity.units), "")
