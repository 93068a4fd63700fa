"""The plant's equations as a function, for users: what `stepping.py` integrates."""

from typing import Annotated

import numpy as np

from quadsim_ros.kernel import Floats, Records, fixed_entry
from quadsim_ros.maths.quaternions import store_quaternion
from quadsim_ros.maths.vectors import store
from quadsim_ros.physics.drive import drive_rotors
from quadsim_ros.physics.forces import body_wrench
from quadsim_ros.physics.plant import Plants, plant_of
from quadsim_ros.physics.rigid_body import derivative, motion_of
from quadsim_ros.physics.rotors import spin_acceleration
from quadsim_ros.physics.state import STATE, PlantState


@fixed_entry
def _differentiate(plants: Plants, speeds: Floats, slopes: Annotated[Records, STATE]) -> None:
    """It changes the plant in slot 0, as the start of a step does."""
    plant, slope = plant_of(plants, 0), slopes[0]
    command, count = plant.inputs["command"], plant.model["rotor_count"]
    command["throttle"] = False
    for index in range(count):
        command["values"][index] = speeds[index]
    drive_rotors(plant, command)
    motion = motion_of(plant.state["body"])
    rates = derivative(plant.state["rigid_body"], motion, body_wrench(plant, motion, 0))
    store(slope["body"]["position"], rates.position)
    store(slope["body"]["velocity"], rates.velocity)
    store_quaternion(slope["body"]["orientation"], rates.orientation)
    store(slope["body"]["rates"], rates.rates)
    for index in range(count):
        model, rotor = plant.model["rotors"][index], plant.state["rotors"][index]
        slope["rotors"][index]["speed"] = spin_acceleration(model, rotor)


class Differentiator:
    """Differentiates the plant in slot 0, on a copy of its records."""

    def __init__(self, plants: Plants) -> None:
        self._plants, self._slopes = plants, np.zeros(1, STATE)
        spares = {name: getattr(plants, name).copy() for name in ("states", "inputs", "journals")}
        self._copy = plants._replace(**spares)

    def __call__(self, speeds: Floats) -> PlantState:
        """The rates of the body and of the rotors' speeds, in those fields of a STATE.

        `speeds` is the command in rad/s as it reaches the motors. Contact is left out. The next
        call overwrites the result.
        """
        self._copy.states.view(np.uint64)[:] = self._plants.states.view(np.uint64)
        self._copy.inputs.view(np.uint64)[:] = self._plants.inputs.view(np.uint64)
        _differentiate(self._copy, speeds, self._slopes)
        slope: PlantState = self._slopes[0]
        return slope
