"""The pack: its voltage at rest, its sag, its charge and its cut-off."""

import math

from quadsim_ros.events import ERROR, event_code, note
from quadsim_ros.kernel import kernel
from quadsim_ros.physics.model import BatteryModel
from quadsim_ros.physics.plant import Plant

_LOW_VOLTAGE = event_code("battery_cutoff", ERROR, "the rail stayed too low, at {value:.2f} V")
_EMPTY = event_code("battery_cutoff", ERROR, "the pack is empty")


@kernel
def open_circuit_voltage(pack: BatteryModel, charge: float) -> float:
    """The pack's curve at a charge from 0 to 1."""
    charges, voltages = pack["curve_charge"], pack["curve_voltage"]
    below = pack["curve_points"] - 2
    while below > 0 and charges[below] > charge:
        below -= 1
    share = (charge - charges[below]) / (charges[below + 1] - charges[below])
    return float(voltages[below] + share * (voltages[below + 1] - voltages[below]))


@kernel
def voltage_under(pack: BatteryModel, open_circuit: float, power: float) -> float:
    """The stable root of V = Voc - R P / V. Past the most that the pack can give, half of Voc."""
    discriminant = open_circuit * open_circuit - 4.0 * pack["resistance"] * power
    return 0.5 * (open_circuit + math.sqrt(max(discriminant, 0.0)))


@kernel
def largest_current(pack: BatteryModel, open_circuit: float) -> float:
    """The pack's limit, or the current beyond which more would give less power."""
    if 2.0 * pack["resistance"] * pack["current_limit"] <= open_circuit:
        return float(pack["current_limit"])
    return float(0.5 * open_circuit / pack["resistance"])


@kernel
def discharge(plant: Plant) -> None:
    """Count one step's charge and energy, and cut the pack off if it is empty or too low."""
    pack, battery, step = plant.model["battery"], plant.state["battery"], plant.model["step"]
    battery["charge"] = max(battery["charge"] - battery["current"] * step / pack["capacity"], 0.0)
    battery["energy"] += battery["voltage"] * battery["current"] * step
    low = battery["voltage"] < pack["cutoff_voltage"]
    battery["low_for"] = battery["low_for"] + step if low else 0.0
    if battery["cut_off"]:
        return
    if battery["charge"] == 0.0 or battery["low_for"] > pack["cutoff_delay"]:
        battery["cut_off"] = True
        cause = _EMPTY if battery["charge"] == 0.0 else _LOW_VOLTAGE
        note(plant.journal, plant.state["time"], cause, 0, battery["voltage"])
