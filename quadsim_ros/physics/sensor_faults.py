"""Strikes the sensors with the faults in a world's schedule."""

from collections.abc import Iterable
from typing import Annotated, TypeAlias

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.events import INFO, WARNING, Journal, event_code, note
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.vectors import VECTOR, store, vector
from quadsim_ros.sensors.faults import DRIFT, DROPOUT, FAULT, FREEZE, HEALTHY, Faults
from quadsim_ros.sensors.registry import FAULT_TARGETS, SENSORS
from quadsim_ros.specs.sensors import Sensors
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Change, SensorFault

_ROWS = [part for name, sensor in SENSORS.items() for part in sensor.parts or [name]]
FAULTS = (FAULT, (len(_ROWS),))
# It strikes the rows of FAULTS from `first` up to `end`, so a blank one strikes none.
FAULT_CHANGE = layout(first="i8", end="i8", mode="i8", rate=VECTOR, event="i8")
FaultChange: TypeAlias = Annotated[Record, FAULT_CHANGE]

_MODES = {
    "none": (HEALTHY, "sensor_restored", INFO, "works again"),
    "dropout": (DROPOUT, "sensor_fault", WARNING, "has dropped out"),
    "freeze": (FREEZE, "sensor_fault", WARNING, "is frozen"),
    "drift": (DRIFT, "sensor_fault", WARNING, "drifts"),
}


def fault_rows(name: str) -> tuple[int, int]:
    """The first row of FAULTS that belongs to a sensor or a part, and the row after its last."""
    parts = (name,) if name in _ROWS else SENSORS[name].parts
    return _ROWS.index(parts[0]), _ROWS.index(parts[-1]) + 1


def silence_absent(faults: Faults, sensors: Sensors) -> None:
    """Make each sensor that was taken from the vehicle drop out for good."""
    for name in sensors.removed:
        faults["mode"][slice(*fault_rows(name))] = DROPOUT


def check_faults(schedule: Iterable[Change], vehicle: Vehicle) -> None:
    """Refuse a schedule that strikes a sensor which the vehicle lacks."""
    for change in schedule:
        if change.fault and change.fault.camera:
            _require_camera(vehicle, change.fault.camera, change.time)
        elif change.fault:
            name = FAULT_TARGETS[change.fault.sensor].name
            vehicle.sensors.require(name, f"schedule, at {change.time:g} s: the fault")


def _require_camera(vehicle: Vehicle, name: str, time: float) -> None:
    if name not in (names := [camera.name.lower() for camera in vehicle.present_cameras]):
        advice = suggest(name, names) if names else "it has none"
        problem = f'the fault needs the camera "{name[:70]}", which {vehicle.name} lacks'
        raise InputError(f"schedule, at {time:g} s: {problem}; {advice}")


def configure_fault(change: FaultChange, fault: SensorFault) -> None:
    """Fill the record, and register the event that will announce it."""
    change["mode"], kind, level, happening = _MODES[fault.mode]
    # A camera reads the schedule by itself, so its change has no rows, and only tells the event.
    change["first"], change["end"] = (1, 1) if fault.camera else fault_rows(fault.sensor)
    change["rate"] = fault.rate or 0.0
    struck = f"{fault.sensor} {fault.name}" if fault.name else fault.sensor
    change["event"] = event_code(kind, level, f"{struck} {happening}")


@kernel
def apply_fault(faults: Faults, change: FaultChange, time: int, journal: Journal) -> None:
    """Start the change's fault at `time`, in ns, and note its event."""
    for index in range(change["first"], change["end"]):
        fault = faults[index]
        fault["mode"], fault["since"] = change["mode"], time
        store(fault["rate"], vector(change["rate"]))
    if change["end"] > 0:
        note(journal, time, change["event"], 0, 0.0)
