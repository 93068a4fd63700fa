"""Applies a change of conditions or a fault: at the start, on schedule, or when asked."""

import math

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.events import ERROR, INFO, event_code, note
from quadsim_ros.kernel import Record, Records, kernel, layout, nanoseconds
from quadsim_ros.maths.vectors import VECTOR, store, vector
from quadsim_ros.physics.drive import power_coefficient
from quadsim_ros.physics.sensor_faults import FAULT_CHANGE, apply_fault, configure_fault
from quadsim_ros.specs.rotor import STANDARD_DENSITY
from quadsim_ros.specs.world import Change, Conditions

# NaN leaves a value as it is.
CHANGE = layout(
    time="i8",
    air_density="f8",
    temperature_c="f8",
    wind=VECTOR,
    gust="f8",
    turbulence="f8",
    drag_area="f8",
    failed_rotors="f8",  # a bit each
    damaged_rotor="f8",
    thrust_share="f8",
    fault=FAULT_CHANGE,
)

_FAILED = event_code("rotor_failed", ERROR, "rotor {index} has lost its drive")
_RESTORED = event_code("rotor_restored", INFO, "rotor {index} is driven again")
_DAMAGED = event_code("rotor_damaged", ERROR, "rotor {index} makes {value:.0%} of its thrust")


def change_records(changes: list[Conditions], rotor_count: int) -> Records:
    """In order of time; of two at one time, the later in the list comes later."""
    records = np.zeros(len(changes), CHANGE)
    for record, change in zip(records, changes, strict=True):
        values = dict(vars(change))
        time, damage = values.pop("time", 0.0), values.pop("damage", None)
        if fault := values.pop("fault", None):
            configure_fault(record["fault"], fault)
        del values["failed_rotor"]
        failed = change.rotors_without_drive
        values["failed_rotors"] = None if failed is None else sum(1 << index for index in failed)
        values["damaged_rotor"] = damage.rotor if damage else None
        values["thrust_share"] = damage.thrust_share if damage else None
        record["time"] = nanoseconds(time)
        for name, value in values.items():
            record[name] = math.nan if value is None else value
        named = {"failed": max(failed or [-1]), "damaged": damage.rotor if damage else -1}
        for how, index in named.items():
            if index >= rotor_count:
                where = f"schedule, at {time:g} s" if isinstance(change, Change) else "conditions"
                raise InputError(
                    f"{where}: {how} rotor {index} does not exist; "
                    f"this vehicle's rotors are 0 to {rotor_count - 1}"
                )
    return records[np.argsort(records["time"], kind="stable")]


@kernel
def _given_or(value: float, present: float) -> float:
    return present if math.isnan(value) else value


@kernel
def apply_change(plant: Record, change: Record) -> None:
    air, wind, drive = plant["air"], plant["wind"], plant["drive"]
    apply_fault(plant, change["fault"])
    air["density"] = _given_or(change["air_density"], air["density"])
    air["density_ratio"] = air["density"] / STANDARD_DENSITY
    air["temperature_c"] = _given_or(change["temperature_c"], air["temperature_c"])
    wind["gust"] = _given_or(change["gust"], wind["gust"])
    wind["turbulence"] = _given_or(change["turbulence"], wind["turbulence"])
    if not math.isnan(change["wind"][0]):
        store(wind["steady"], vector(change["wind"]))
    if not math.isnan(change["drag_area"]):
        plant["only_thrust"] = False
        store(air["drag_area"], (change["drag_area"], change["drag_area"], change["drag_area"]))

    for index in range(plant["rotor_count"]):
        rotor, esc = plant["rotors"][index], plant["escs"][index]
        if not math.isnan(change["failed_rotors"]):
            fails = int(change["failed_rotors"]) & (1 << index) != 0
            if fails != esc["failed"]:
                esc["failed"] = fails
                note(plant["journal"], plant["time"], _FAILED if fails else _RESTORED, index, 0.0)
        if change["damaged_rotor"] == index:
            rotor["thrust_share"] = change["thrust_share"]
            note(plant["journal"], plant["time"], _DAMAGED, index, change["thrust_share"])
        rotor["kf"] = rotor["stated_kf"] * air["density_ratio"] * rotor["thrust_share"]
        if drive["modelled"]:
            esc["power_coefficient"] = power_coefficient(
                rotor["kf"], rotor["radius"], air["density"], drive["figure_of_merit"]
            )
    if drive["modelled"]:
        cooling = drive["cooling"] * air["density_ratio"]
        drive["settling"] = -math.expm1(-plant["step"] * cooling / drive["heat_capacity"])


@kernel
def follow_schedule(plant: Record, schedule: Records) -> None:
    while plant["changes_done"] < len(schedule):
        change = schedule[plant["changes_done"]]
        if change["time"] > plant["time"]:
            return
        apply_change(plant, change)
        plant["changes_done"] += 1
