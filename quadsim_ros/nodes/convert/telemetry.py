"""rotors/telemetry and battery_state."""

import math
from typing import Any

from sensor_msgs.msg import BatteryState

from quadsim_ros.events import ERROR, INFO, WARNING
from quadsim_ros.kernel import Record
from quadsim_ros.nodes.support.messages import status
from quadsim_ros.physics.plant import Plant
from quadsim_ros.specs.power import Battery
from quadsim_ros.stack.frames import rotor_names

_HOT_WITHIN = 20.0  # K of the cut-out
_IN_USE = BatteryState.POWER_SUPPLY_STATUS_DISCHARGING, BatteryState.POWER_SUPPLY_HEALTH_GOOD
_CUT_OFF = BatteryState.POWER_SUPPLY_STATUS_NOT_CHARGING, BatteryState.POWER_SUPPLY_HEALTH_DEAD


def rotor_statuses(plant: Plant, readings: Record) -> list[Any]:
    statuses = []
    for index, name in enumerate(rotor_names(len(plant.vehicle.rotors))):
        esc = plant.record["escs"][index]
        values = {
            "rpm": readings["rotors"]["speeds"][index] * 60 / math.tau,
            "thrust_n": readings["thrusts"][index],
            "current_a": esc["current"],
            "temperature_c": esc["temperature_c"],
        }
        statuses.append(status(name, values, *_condition(plant, index), plant.vehicle.name))
    return statuses


def _condition(plant: Plant, index: int) -> tuple[int, str]:
    esc, power = plant.record["escs"][index], plant.vehicle.power
    hot = power and esc["temperature_c"] >= power.esc.cutout_temperature_c - _HOT_WITHIN
    worst_first = (
        (esc["failed"], ERROR, "failed"),
        (esc["overheated"], ERROR, "overheated"),
        (plant.record["battery"]["cut_off"], ERROR, "no power"),
        (plant.record["rotors"][index]["thrust_share"] < 1, WARNING, "damaged"),
        (hot, WARNING, "hot"),
        (esc["limiting"], WARNING, "current limited"),
    )
    return next(((level, text) for holds, level, text in worst_first if holds), (INFO, "ok"))


def battery_message(plant: Plant, readings: Record) -> BatteryState:
    """An ideal supply is an absent pack that is always full. What is unknown is 0, never NaN."""
    voltage, current, percentage = readings["battery"].item()
    message = BatteryState(voltage=voltage, current=current, percentage=percentage)
    message.temperature = float(plant.record["air"]["temperature_c"])
    if plant.vehicle.power:
        pack, dead = plant.vehicle.power.battery, plant.record["battery"]["cut_off"]
        message.present = True
        message.capacity = message.design_capacity = pack.capacity_ah
        message.charge = percentage * pack.capacity_ah
        message.cell_voltage = [voltage / pack.cells] * pack.cells
        message.cell_temperature = [message.temperature] * pack.cells
        message.power_supply_status, message.power_supply_health = _CUT_OFF if dead else _IN_USE
        if pack.curve == Battery.curve:  # another curve may be another chemistry
            message.power_supply_technology = BatteryState.POWER_SUPPLY_TECHNOLOGY_LIPO
    return message
