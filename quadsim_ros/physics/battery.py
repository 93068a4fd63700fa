"""The pack: its voltage at rest, its sag, its charge and its cut-off."""

import math

import numpy as np

from quadsim_ros.events import ERROR, event_code, note
from quadsim_ros.formats.limits import MAX_CURVE_POINTS
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.specs.power import Battery

BATTERY = layout(
    curve_points="i8",
    curve_charge=("f8", (MAX_CURVE_POINTS,)),
    curve_voltage=("f8", (MAX_CURVE_POINTS,)),
    capacity="f8",  # C
    resistance="f8",
    current_limit="f8",
    cutoff_voltage="f8",
    cutoff_delay="f8",
    charge="f8",
    voltage="f8",  # at the terminals
    current="f8",
    energy="f8",  # J drawn at the terminals
    low_for="f8",
    limiting="?",
    browned_out="?",
    cut_off="?",
)

_LOW_VOLTAGE = event_code("battery_cutoff", ERROR, "the rail stayed too low, at {value:.2f} V")
_EMPTY = event_code("battery_cutoff", ERROR, "the pack is empty")


def configure_battery(battery: Record, spec: Battery) -> None:
    count = battery["curve_points"] = len(spec.curve)
    charges, cell_voltages = np.transpose(spec.curve)
    battery["curve_charge"][:count] = charges
    battery["curve_voltage"][:count] = cell_voltages * spec.cells
    battery["capacity"] = spec.capacity_ah * 3600
    battery["resistance"], battery["current_limit"] = spec.resistance, spec.current_limit
    battery["cutoff_voltage"] = spec.cutoff_cell_voltage * spec.cells
    battery["cutoff_delay"] = spec.cutoff_delay


@kernel
def open_circuit_voltage(battery: Record) -> float:
    charges, voltages = battery["curve_charge"], battery["curve_voltage"]
    below = battery["curve_points"] - 2
    while below > 0 and charges[below] > battery["charge"]:
        below -= 1
    share = (battery["charge"] - charges[below]) / (charges[below + 1] - charges[below])
    return float(voltages[below] + share * (voltages[below + 1] - voltages[below]))


@kernel
def voltage_under(battery: Record, open_circuit: float, power: float) -> float:
    """The stable root of V = Voc - R P / V. Past the most that the pack can give, half of Voc."""
    discriminant = open_circuit * open_circuit - 4.0 * battery["resistance"] * power
    return 0.5 * (open_circuit + math.sqrt(max(discriminant, 0.0)))


@kernel
def largest_current(battery: Record, open_circuit: float) -> float:
    """The pack's limit, or the current beyond which more would give less power."""
    if 2.0 * battery["resistance"] * battery["current_limit"] <= open_circuit:
        return float(battery["current_limit"])
    return float(0.5 * open_circuit / battery["resistance"])


@kernel
def discharge(plant: Record) -> None:
    battery, step = plant["battery"], plant["step"]
    battery["charge"] = max(
        battery["charge"] - battery["current"] * step / battery["capacity"], 0.0
    )
    battery["energy"] += battery["voltage"] * battery["current"] * step
    low = battery["voltage"] < battery["cutoff_voltage"]
    battery["low_for"] = battery["low_for"] + step if low else 0.0
    if battery["cut_off"]:
        return
    if battery["charge"] == 0.0 or battery["low_for"] > battery["cutoff_delay"]:
        battery["cut_off"] = True
        cause = _EMPTY if battery["charge"] == 0.0 else _LOW_VOLTAGE
        note(plant["journal"], plant["time"], cause, 0, battery["voltage"])
