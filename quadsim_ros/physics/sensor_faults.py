"""What the world's schedule has done to each sensor. The sensors read it, and never write it."""

from collections.abc import Iterable

from quadsim_ros.events import INFO, WARNING, Journal, event_code, note
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, Records, kernel, layout
from quadsim_ros.maths.vectors import VECTOR, ZERO, scale, store, vector
from quadsim_ros.specs.sensors import Sensors
from quadsim_ros.specs.world import Change, SensorFault

GYRO, ACCELEROMETER, MAGNETOMETER, BAROMETER, GNSS, RANGE = range(6)
HEALTHY, DROPOUT, FREEZE, DRIFT = range(4)

FAULTS = (layout(mode="i8", since="i8", rate=VECTOR), (RANGE + 1,))
# It strikes the sensors from `first` up to `end`, so a blank one strikes none.
FAULT_CHANGE = layout(first="i8", end="i8", mode="i8", rate=VECTOR, event="i8")

_SENSORS = {
    "imu": (GYRO, ACCELEROMETER),
    "gyro": (GYRO,),
    "accelerometer": (ACCELEROMETER,),
    "magnetometer": (MAGNETOMETER,),
    "barometer": (BAROMETER,),
    "gnss": (GNSS,),
    "range": (RANGE,),
}
_MODES = {
    "none": (HEALTHY, "sensor_restored", INFO, "works again"),
    "dropout": (DROPOUT, "sensor_fault", WARNING, "has dropped out"),
    "freeze": (FREEZE, "sensor_fault", WARNING, "is frozen"),
    "drift": (DRIFT, "sensor_fault", WARNING, "drifts"),
}


def silence_absent(faults: Records, sensors: Sensors) -> None:
    """A sensor that the vehicle lacks is one that has dropped out for good."""
    for name in sensors.absent:
        faults["mode"][list(_SENSORS[name])] = DROPOUT


def check_faults(schedule: Iterable[Change], sensors: Sensors) -> None:
    for change in schedule:
        if fault := change.fault:
            name = "imu" if fault.sensor in ("gyro", "accelerometer") else fault.sensor
            sensors.require(name, f"schedule, at {change.time:g} s: the fault")


def configure_fault(change: Record, fault: SensorFault) -> None:
    change["mode"], kind, level, happening = _MODES[fault.mode]
    change["first"], change["end"] = _SENSORS[fault.sensor][0], _SENSORS[fault.sensor][-1] + 1
    change["rate"] = fault.rate or 0.0
    change["event"] = event_code(kind, level, f"{fault.sensor} {happening}")


@kernel
def apply_fault(faults: Records, change: Record, time: int, journal: Journal) -> None:
    for index in range(change["first"], change["end"]):
        fault = faults[index]
        fault["mode"], fault["since"] = change["mode"], time
        store(fault["rate"], vector(change["rate"]))
    if change["end"] > 0:
        note(journal, time, change["event"], 0, 0.0)


@kernel
def drift_of(fault: Record, time: int) -> Vector:
    if fault["mode"] != DRIFT:
        return ZERO
    return scale(vector(fault["rate"]), (time - fault["since"]) / NANOSECONDS)


@kernel
def is_frozen(fault: Record, time: int) -> bool:
    """The first sample is always taken, so that there is one to be stuck on."""
    return bool(fault["mode"] == FREEZE and time > 0)
