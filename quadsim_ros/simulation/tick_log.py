"""The log stage: a copy of each tick, from which a bag and the whole trace are made afterwards."""

from typing import Annotated, TypeAlias

from quadsim_ros.control.reference import GUIDANCE, REFERENCE, Guidance, sample_between
from quadsim_ros.control.state import ControllerState
from quadsim_ros.estimation.output import ESTIMATE
from quadsim_ros.kernel import Record, Records, entry, layout
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.readings import FEEDBACK, read_battery, read_odometry, read_rotors
from quadsim_ros.physics.state import INPUTS, STATE
from quadsim_ros.sensors.registry import SAMPLES, Samples

LOG_ROWS = 128
LOGGED_TICK = layout(
    truth=FEEDBACK,
    samples=SAMPLES,
    estimate=ESTIMATE,
    guidance=GUIDANCE,
    setpoint=REFERENCE,
    controller=layout(level="i8", failed_rotors="i8", ground_phase="i8", saturated="?"),
)
# Each row is of a tick that is controlled, and not yet integrated.
LOG = layout(
    count="i8",
    states=(STATE, (LOG_ROWS,)),
    inputs=(INPUTS, (LOG_ROWS,)),
    ticks=(LOGGED_TICK, (LOG_ROWS,)),
)
Log: TypeAlias = Annotated[Record, LOG]
LoggedTicks: TypeAlias = Annotated[Records, LOGGED_TICK]


@entry
def log_tick(
    log: Log, plant: Plant, samples: Samples, guidance: Guidance, controller: ControllerState
) -> None:
    """Add a row, with all but the estimate. The caller empties the log before it is full."""
    index = log["count"]
    row, log["count"] = log["ticks"][index], index + 1
    log["states"][index], log["inputs"][index] = plant.state, plant.inputs
    row["samples"], row["guidance"] = samples, guidance
    read_odometry(plant, row["truth"]["odometry"])
    read_rotors(plant, row["truth"]["rotors"])
    read_battery(plant, row["truth"]["battery"])
    sample_between(guidance["now"], guidance["next"], plant.state["time"], row["setpoint"])
    own = row["controller"]
    own["level"], own["failed_rotors"] = controller["level"], controller["watch"]["failed"]
    own["ground_phase"] = controller["ground"]["phase"]
    own["saturated"] = controller["allocation"]["saturated"]
