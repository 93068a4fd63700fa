"""rotors/telemetry and battery_state."""

import math
from typing import Any

from sensor_msgs.msg import BatteryState

from quadsim_ros.events import ERROR, INFO, WARNING
from quadsim_ros.nodes.support.messages import status
from quadsim_ros.physics.readings import Readings
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.power import Battery
from quadsim_ros.stack.frames import rotor_names

_HOT_WITHIN = 20.0  # K of the cut-out
_IN_USE = BatteryState.POWER_SUPPLY_STATUS_DISCHARGING, BatteryState.POWER_SUPPLY_HEALTH_GOOD
_CUT_OFF = BatteryState.POWER_SUPPLY_STATUS_NOT_CHARGING, BatteryState.POWER_SUPPLY_HEALTH_DEAD


def rotor_statuses(vehicle: SimulatedVehicle, readings: Readings) -> list[Any]:
    """A DiagnosticStatus for each rotor, with its readings and the worst of its conditions."""
    statuses = []
    for index, name in enumerate(rotor_names(len(vehicle.spec.rotors))):
        esc = vehicle.plant.state["escs"][index]
        values = {
            "rpm": readings["rotors"]["speeds"][index] * 60 / math.tau,
            "thrust_n": readings["thrusts"][index],
            "current_a": esc["current"],
            "temperature_c": esc["temperature_c"],
        }
        statuses.append(status(name, values, *_condition(vehicle, index), vehicle.spec.name))
    return statuses


def _condition(vehicle: SimulatedVehicle, index: int) -> tuple[int, str]:
    esc, power = vehicle.plant.state["escs"][index], vehicle.spec.power
    hot = power and esc["temperature_c"] >= power.esc.cutout_temperature_c - _HOT_WITHIN
    worst_first = (
        (esc["failed"], ERROR, "failed"),
        (esc["overheated"], ERROR, "overheated"),
        (vehicle.plant.state["battery"]["cut_off"], ERROR, "no power"),
        (vehicle.plant.state["rotors"][index]["thrust_share"] < 1, WARNING, "damaged"),
        (hot, WARNING, "hot"),
        (esc["limiting"], WARNING, "current limited"),
    )
    return next(((level, text) for holds, level, text in worst_first if holds), (INFO, "ok"))


def battery_message(vehicle: SimulatedVehicle, readings: Readings) -> BatteryState:
    """The pack's state. An ideal supply is an absent, full pack; an unknown is 0, never NaN."""
    voltage, current, percentage = readings["battery"].item()
    message = BatteryState(voltage=voltage, current=current, percentage=percentage)
    message.temperature = float(vehicle.plant.state["air"]["temperature_c"])
    if vehicle.spec.power:
        pack, dead = vehicle.spec.power.battery, vehicle.plant.state["battery"]["cut_off"]
        message.present = True
        message.capacity = message.design_capacity = pack.capacity_ah
        message.charge = percentage * pack.capacity_ah
        message.cell_voltage = [voltage / pack.cells] * pack.cells
        message.cell_temperature = [message.temperature] * pack.cells
        message.power_supply_status, message.power_supply_health = _CUT_OFF if dead else _IN_USE
        if pack.curve == Battery.curve:  # another curve may be another chemistry
            message.power_supply_technology = BatteryState.POWER_SUPPLY_TECHNOLOGY_LIPO
    return message
