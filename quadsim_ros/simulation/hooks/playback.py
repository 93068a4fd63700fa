"""What a vehicle's hooks have asked for at each tick, so that it can fly again without them."""

from collections.abc import Iterable, Sequence

import numpy as np

from quadsim_ros.errors import HookError
from quadsim_ros.kernel import Records
from quadsim_ros.simulation.direct_vehicle import DirectVehicle


def written_by_hooks(vehicle: DirectVehicle) -> list[memoryview]:
    """The bytes of its COMMAND, as far as it has rotors, and of the wrench applied to it."""
    simulation, one = vehicle.simulation, slice(vehicle.slot, vehicle.slot + 1)
    return [
        _bytes_of(simulation.data.commands[one], "use", "values", len(vehicle.spec.rotors)),
        _bytes_of(simulation.plants.inputs[one], "is_applied", "torque", 3),
    ]


def _bytes_of(record: Records, first: str, last: str, numbers_of_last: int) -> memoryview:
    assert record.dtype.fields
    start, end = record.dtype.fields[first][1], record.dtype.fields[last][1]
    return record.view(np.uint8)[start : end + 8 * numbers_of_last].data


class HookPlayback:
    """Stands in for a fleet's hooks. `outputs` are those that each vehicle's have kept."""

    def __init__(self, vehicles: Iterable[DirectVehicle], outputs: Sequence[bytearray]) -> None:
        self._targets = [written_by_hooks(vehicle) for vehicle in vehicles]
        self._left = [memoryview(each) for each in outputs]

    def __call__(self, time: int) -> None:
        """Write the next tick's. They end early only where a hook has failed."""
        for index, targets in enumerate(self._targets):
            if not self._left[index]:
                raise HookError("a hook failed at this tick")
            for target in targets:
                left = self._left[index]
                target[:], self._left[index] = left[: len(target)], left[len(target) :]
