"""The records of vehicles in their world: as arrays for many, and as a view of one."""

from typing import Annotated, NamedTuple

from quadsim_ros.events import JOURNAL, Journal
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.kernel import Indices, Records, view_kernel
from quadsim_ros.physics.changes import Changes
from quadsim_ros.physics.model import MODEL, Model
from quadsim_ros.physics.state import (
    INPUTS,
    MOTOR_COMMAND,
    STATE,
    TOUCHES,
    Inputs,
    PlantState,
    Touches,
)


class Plant(NamedTuple):
    """Views of one vehicle's records, with the world's scenery and schedule."""

    model: Model
    state: PlantState
    inputs: Inputs
    journal: Journal
    touches: Touches  # scratch
    scenery: Scenery
    schedule: Changes


class Plants(NamedTuple):
    """A row for each slot that a vehicle can take. Rows never move, so views of them stay valid."""

    models: Annotated[Records, MODEL]  # alike vehicles can share one
    model_indices: Indices
    states: Annotated[Records, STATE]
    inputs: Annotated[Records, INPUTS]
    queues: Annotated[Records, MOTOR_COMMAND]  # slots x delayed commands
    journals: Annotated[Records, JOURNAL]
    touches: Annotated[Records, TOUCHES]  # one, which each thread has of its own
    scenery: Scenery
    schedule: Changes


@view_kernel
def plant_of(plants: Plants, slot: int) -> Plant:
    """The vehicle in one slot."""
    return Plant(
        plants.models[plants.model_indices[slot]],
        plants.states[slot],
        plants.inputs[slot],
        plants.journals[slot],
        plants.touches[0],
        plants.scenery,
        plants.schedule,
    )
