"""rotors/telemetry, battery_state and /diagnostics."""

import math

from quadsim_ros.events import ERROR, INFO, WARNING
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.physics.readings import BatteryRecord, Readings
from quadsim_ros.physics.state import PlantState
from quadsim_ros.specs.power import Battery
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.frames import rotor_names
from quadsim_ros.stack.messages.content import Content, status

PROGRESS_PERIOD = 0.25  # s of wall time
_HOT_WITHIN = 20.0  # K of the cut-out
# BatteryState's numbers, for a status and a health.
_IN_USE, _CUT_OFF = (2, 1), (3, 3)  # discharging and good; not charging and dead
_LIPO = 3


def rotor_telemetry(vehicle: Vehicle, state: PlantState, readings: Readings) -> Content:
    """A DiagnosticStatus for each rotor, with its readings and the worst of its conditions."""
    statuses = []
    for index, name in enumerate(rotor_names(len(vehicle.rotors))):
        esc = state["escs"][index]
        values = {
            "rpm": readings["rotors"]["speeds"][index] * 60 / math.tau,
            "thrust_n": readings["thrusts"][index],
            "current_a": esc["current"],
            "temperature_c": esc["temperature_c"],
        }
        statuses.append(status(name, values, *_condition(vehicle, state, index), vehicle.name))
    return {"status": statuses}


def _condition(vehicle: Vehicle, state: PlantState, index: int) -> tuple[int, str]:
    esc, power = state["escs"][index], vehicle.power
    hot = power and esc["temperature_c"] >= power.esc.cutout_temperature_c - _HOT_WITHIN
    worst_first = (
        (esc["failed"], ERROR, "failed"),
        (esc["overheated"], ERROR, "overheated"),
        (state["battery"]["cut_off"], ERROR, "no power"),
        (state["rotors"][index]["thrust_share"] < 1, WARNING, "damaged"),
        (hot, WARNING, "hot"),
        (esc["limiting"], WARNING, "current limited"),
    )
    return next(((level, text) for holds, level, text in worst_first if holds), (INFO, "ok"))


def battery_state(vehicle: Vehicle, state: PlantState, reading: BatteryRecord) -> Content:
    """The pack's state. An ideal supply is an absent, full pack; an unknown is 0, never NaN."""
    voltage, current, percentage = reading.item()
    temperature = float(state["air"]["temperature_c"])
    content: Content = {"voltage": voltage, "current": current, "percentage": percentage}
    content["temperature"] = temperature
    if not vehicle.power:
        return content
    pack = vehicle.power.battery
    supply, health = _CUT_OFF if state["battery"]["cut_off"] else _IN_USE
    return content | {
        "present": True,
        "capacity": pack.capacity_ah,
        "design_capacity": pack.capacity_ah,
        "charge": percentage * pack.capacity_ah,
        "cell_voltage": [voltage / pack.cells] * pack.cells,
        "cell_temperature": [temperature] * pack.cells,
        "power_supply_status": supply,
        "power_supply_health": health,
        # Another curve may be another chemistry.
        "power_supply_technology": _LIPO * (pack.curve == Battery.curve),
    }


def progress(node: str, vehicle: Vehicle, time: int, factor: float, state: str) -> Content:
    """For /diagnostics: the flight's time in ns, and its speed against real time."""
    values = {"sim_time": time / NANOSECONDS, "real_time_factor": factor}
    return {"status": [status(node, values, int(state == "waiting"), state, vehicle.name)]}
