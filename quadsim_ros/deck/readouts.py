"""Figures and warnings, as HTML. Every text is escaped, since a topic or a bag may have sent it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from quadsim_ros.deck import palette
from quadsim_ros.deck.vehicle_view import Pose
from quadsim_ros.events import ERROR, INFO, WARNING
from quadsim_ros.maths.quaternions import quaternion, tilt, to_world

COLOURS = {INFO: palette.GOOD, WARNING: palette.CAUTION, ERROR: palette.ALARM}
_BOX = "padding:2px 12px 6px;font-size:13px;font-variant-numeric:tabular-nums"
_COMPASS = ("E", "NE", "N", "NW", "W", "SW", "S", "SE")  # anticlockwise
_FAINT = f"color:{palette.FAINT};font-size:11px;font-weight:400"


@dataclass(frozen=True)
class RotorReading:
    """One rotor's telemetry. The temperature is its ESC's, and `level` rates its condition."""

    rpm: float
    thrust_n: float
    current_a: float
    temperature_c: float
    level: int = INFO
    condition: str = "ok"


@dataclass(frozen=True)
class BatteryReading:
    """The pack's voltage in V, its current in A, and its charge from 0 to 1."""

    voltage: float  # 0 for an ideal supply
    current: float  # negative when discharging
    charge: float


def text_colour(level: int) -> str:
    """The CSS colour of a line of text at an event level; an ordinary line keeps the page's."""
    return "inherit" if level == INFO else COLOURS.get(level, palette.ALARM)


def headline(title: str, colour: str, detail: str, commander: str) -> str:
    """The flight's state in a CSS colour, with a detail and who is in command."""
    return (
        f'<div style="{_BOX};display:grid;grid-template-columns:1fr auto;align-items:baseline">'
        f'<b style="font-size:18px;color:{colour}" data-status="title">{escape(title)}</b>'
        f'<span style="color:{palette.FAINT}" data-status="detail">{escape(detail)}</span>'
        f'<span style="grid-column:1/3"><span style="{_FAINT}">in command</span> &nbsp;'
        f'<span data-status="commander">{escape(commander)}</span></span></div>'
    )


def figures(pose: Pose, speed: float, time_label: str) -> str:
    """A grid of position, heading (anticlockwise from east), speed in m/s, tilt and time."""
    x, y, z = (round(value, 2) + 0 for value in pose.position.tolist())
    east, north, _ = to_world(quaternion(pose.orientation), (1.0, 0.0, 0.0))
    yaw = math.degrees(math.atan2(north, east))
    named = {
        "east": f"{x:.2f} m",
        "north": f"{y:.2f} m",
        "altitude": f"{z:.2f} m",
        "heading": f"{180 - round(180 - yaw) % 360}° {_COMPASS[round(yaw / 45) % 8]}",
        "speed": f"{speed:.2f} m/s",
        "tilt": f"{math.degrees(tilt(quaternion(pose.orientation))):.0f}°",
        time_label: f"{pose.time:.3f} s",
    }
    cells = "".join(
        f'<div style="grid-column:span {1 + (name == time_label)}">'
        f'<div style="{_FAINT}">{escape(name)}</div>'
        f'<div style="font-size:14px" data-figure="{escape(name)}">{escape(value)}</div></div>'
        for name, value in named.items()
    )
    grid = "display:grid;grid-template-columns:repeat(4,1fr);gap:2px 6px;white-space:nowrap"
    return f'<div style="{_BOX};{grid}">{cells}</div>'


def alerts(found: Iterable[tuple[int, str]]) -> str:
    """A box for each level and text, in the level's colour."""
    return "".join(
        f'<div role="alert" style="margin:0 12px 6px;padding:4px 8px;font-size:13px;'
        f"border-left:3px solid {COLOURS[level]};"
        f"background:linear-gradient({COLOURS[level]}22 0 0),#242424;"
        f'overflow-wrap:anywhere">{escape(text)}</div>'
        for level, text in found
    )


def banner(found: Iterable[tuple[int, str]]) -> str:
    """Alerts over the 3D view, where they move no button."""
    place = "position:fixed;top:12px;left:320px;width:390px;pointer-events:none"
    return f'<div style="{place}">{alerts(found)}</div>'


def remark(text: str) -> str:
    """Small, faint text that keeps its line breaks."""
    return f'<div style="{_BOX};{_FAINT};font-size:12px;white-space:pre-line">{escape(text)}</div>'


def rotor_table(rotors: Sequence[RotorReading]) -> str:
    """A row for each rotor: speed, thrust, current and temperature, coloured by its level."""
    headings = ("rotor", "RPM", "N", "A", "ESC °C")
    titles = "".join(f'<th style="{_FAINT}">{heading}</th>' for heading in headings)
    rows = []
    for index, rotor in enumerate(rotors):
        colour = text_colour(rotor.level)
        dot = f'<span style="color:{palette.CURVES[index % len(palette.CURVES)]}">●</span>'
        rows.append(
            f'<tr style="color:{colour}" title="{escape(rotor.condition)}"><td>{dot} {index}</td>'
            f"<td>{rotor.rpm:,.0f}</td><td>{round(rotor.thrust_n, 2) + 0:.2f}</td>"
            f"<td>{rotor.current_a:.1f}</td><td>{rotor.temperature_c:.1f}</td></tr>"
        )
    return (
        f'<div style="{_BOX};max-height:190px;overflow-y:auto">'  # room for eight rotors
        '<table style="width:100%;table-layout:fixed;text-align:right;'
        f'border-collapse:collapse"><tr>{titles}</tr>{"".join(rows)}</table></div>'
    )


def battery_gauge(battery: BatteryReading, low_charge: float) -> str:
    """The charge as a bar, coloured by `charge_level`, with the voltage and the current."""
    if not battery.voltage:
        return remark("An ideal supply: there is no pack.")
    colour = COLOURS[charge_level(battery.charge, low_charge)]
    return (
        f'<div style="{_BOX}"><div style="display:flex;justify-content:space-between">'
        f"<span>battery <b>{battery.charge:.0%}</b></span>"
        f"<span>{battery.voltage:.2f} V &nbsp; {round(-battery.current, 1) + 0:.1f} A</span></div>"
        '<div style="height:6px;border-radius:3px;background:#ffffff1c;margin-top:3px">'
        f'<div style="height:6px;border-radius:3px;background:{colour};'
        f'width:{max(battery.charge, 0):.1%}"></div></div></div>'
    )


def charge_level(charge: float, low_charge: float) -> int:
    """ERROR below `low_charge`, where the supervisor lands; WARNING up to 0.1 above; or INFO."""
    return ERROR if charge < low_charge else WARNING if charge < low_charge + 0.1 else INFO
