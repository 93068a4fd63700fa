"""Changes of conditions and faults, as records."""

import math
from typing import Annotated, TypeAlias

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.kernel import Record, Records, layout, nanoseconds
from quadsim_ros.maths.vectors import VECTOR
from quadsim_ros.physics.sensor_faults import FAULT_CHANGE, configure_fault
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
ChangeRecord: TypeAlias = Annotated[Record, CHANGE]
Changes: TypeAlias = Annotated[Records, CHANGE]


def change_records(changes: list[Conditions], rotor_count: int) -> Changes:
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
