"""The pack's state, rounded to the 32 bits that BatteryState carries."""

from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.physics.plant import Plant

BATTERY_READING = layout(voltage="f4", current="f4", percentage="f4")


@kernel
def read_battery(plant: Plant, state: Record) -> None:
    battery = plant.state["battery"]
    state["voltage"], state["percentage"] = battery["voltage"], battery["charge"]
    state["current"] = 0.0 - battery["current"]  # negative when discharging, and never -0
