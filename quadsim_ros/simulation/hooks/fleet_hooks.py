"""Calls the hooks of every vehicle in a direct flight, between the stages guide and control."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from quadsim_ros.kernel import NANOSECONDS, Floats
from quadsim_ros.simulation.direct_vehicle import DirectVehicle
from quadsim_ros.simulation.hooks.hook import Hook, UserController
from quadsim_ros.simulation.hooks.now import Observer, Snapshot
from quadsim_ros.simulation.hooks.outputs import checked_wrench
from quadsim_ros.simulation.hooks.playback import written_by_hooks
from quadsim_ros.simulation.snapshots import state_of


class VehicleHooks:
    """One vehicle's controller, and its own instance of each force or observer class."""

    def __init__(
        self, vehicle: DirectVehicle, forces: Sequence[Any], observers: Sequence[Any]
    ) -> None:
        plan, data, slot = vehicle.plan, vehicle.simulation.data, vehicle.slot
        spec, tick, one = plan.scene.vehicle, vehicle.simulation.tick, slice(slot, slot + 1)
        self.name, self._vehicle, self._rotor_count = plan.name, vehicle, len(vehicle.spec.rotors)
        self.observer = Observer(data.feedback[one], data.guidance[one], self._rotor_count)
        # As bytes, which are copied much faster than records.
        self._guides, self._samples = (
            each[one].view(np.uint8).data for each in (data.guides, data.samples)
        )
        self._controller = None
        if plan.controller is not None:
            self._controller = UserController(plan.controller, spec, tick, data.commands[slot])
        self._forces = [
            Hook(each, "force", ("time", "state"), vehicle.spec, tick) for each in forces
        ]
        self._wrenches = np.zeros((len(forces), 2, 3))
        self._observers = [Hook(each, "observer", ("now",), spec, tick) for each in observers]
        self._written: list[memoryview] = []
        self._outputs = bytearray()

    def keep_outputs(self) -> bytearray:
        """From now on, add what they ask for at each tick to this, for a HookPlayback."""
        self._written = written_by_hooks(self._vehicle)
        return self._outputs

    def call(self, time: int, observations: dict[str, Floats]) -> None:
        """Call those that are due at a time in ns. `observations` are of the whole fleet."""
        vehicle, name, seconds = self._vehicle, self.name, time / NANOSECONDS
        guide, pieces = self._guides.tobytes(), vehicle.pieces
        snapshot = Snapshot(time, name, observations, guide, pieces, self._samples.tobytes())
        if self._controller:
            self._controller.update(snapshot)
        if self._forces:
            for index, force in enumerate(self._forces):
                if force.is_due(time):
                    state = state_of(vehicle.plant.state, self._rotor_count)
                    wrench = force.call(checked_wrench, seconds, name, seconds, state)
                    self._wrenches[index] = wrench
            vehicle.simulation.apply(vehicle.slot, *self._wrenches.sum(axis=0))
        for observer in self._observers if vehicle.ended is None else ():
            if now := observer.now(snapshot, state_of(vehicle.plant.state, self._rotor_count)):
                observer.call(id, seconds, name, now)
        for part in self._written:
            self._outputs += part


def call_hooks(fleet: Sequence[VehicleHooks], time: int) -> None:
    """All vehicles stand at this tick, in ns, so every hook sees the same instant."""
    observations = {each.name: each.observer.observe(time) for each in fleet}
    for each in fleet:
        each.call(time, observations)
