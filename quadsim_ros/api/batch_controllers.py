"""The built-in controllers of a batch. They cost time and memory, so a setpoint makes them."""

import functools
from collections.abc import Sequence

import numpy as np

from quadsim_ros.api.batch_models import Models
from quadsim_ros.api.blanks import Blanks, Memo, Sparse, distinct
from quadsim_ros.api.snapshot import ControllerCopy, require_alike
from quadsim_ros.control.controller import configure_controller
from quadsim_ros.control.gains import Timing
from quadsim_ros.control.state import CONTROLLER
from quadsim_ros.errors import InputError
from quadsim_ros.kernel import NANOSECONDS, Indices, Records, nanoseconds
from quadsim_ros.maths.quaternions import IDENTITY
from quadsim_ros.simulation.simulation import Simulation, words_of
from quadsim_ros.specs.controller_settings import ControllerSettings
from quadsim_ros.specs.vehicle import Vehicle


class Controllers:
    """A controller for each row, which is told of that row's delay.

    Attributes:
        given_models: What each row's controller takes its vehicle to be; None is the truth.
        is_running: For each row, whether its controller goes on from the last setpoint.
    """

    def __init__(
        self, simulation: Simulation, models: Models, settings: ControllerSettings, step: float
    ) -> None:
        count = len(models.vehicles)
        self._simulation, self._models, self.settings = simulation, models, settings
        self._step, self._memo = nanoseconds(step), Memo()
        self.given_models = np.full(count, None, object)
        self.is_running, self._is_outdated = np.zeros(count, bool), np.zeros(count, bool)
        self._blanks: Blanks | None = None
        self._has_run = False
        simulation.data.commands["orientation"] = IDENTITY

    @property
    def journals(self) -> Records:
        """One for each row; or none, so that memory which was never used is not touched."""
        return self._simulation.data.controllers["journal"][: None if self._has_run else 0]

    def models_of(self, slots: Indices) -> list[Vehicle]:
        """What the controllers of these slots take their vehicles to be."""
        pairs = zip(self.given_models[slots], self._models.vehicles[slots], strict=True)
        return [given or vehicle for given, vehicle in pairs]

    def check(
        self, slots: Indices, rotor_counts: Indices, models: Sequence[Vehicle] | None
    ) -> None:
        """Refuse new rotor counts, or new models, that would make a model differ in its rotors."""
        told = self.given_models[slots] if models is None else models
        for slot, count, model in zip(slots.tolist(), rotor_counts.tolist(), told, strict=True):
            if model and len(model.rotors) != count:
                raise InputError(
                    f"model: {model.name} has {len(model.rotors)} rotors, "
                    f"and vehicle {slot} has {count}"
                )

    def stop(self, slots: Indices, has_changed: bool = False) -> None:
        """Have these start afresh. `has_changed` says that a model or a delay may be another."""
        self.is_running[slots] = False
        if has_changed:
            self._is_outdated[slots] = True
        if self._has_run:
            self.journals["count"][slots] = 0

    def start(self) -> None:
        """Start every controller that is not running, at its vehicle's time."""
        if self.is_running.all():
            return
        self._update_blanks()
        slots, records = np.flatnonzero(~self.is_running), self._simulation.data.controllers
        assert self._blanks
        self._blanks.restore(records, slots)
        states = self._simulation.plants.states
        times = records["time"][slots] = states["time"][slots]
        if times.any() and self._models.delays.any():
            # It knows nothing of the commands that are on their way, and takes them to be steady.
            count = self._models.most_rotors
            records["command"]["values"][slots, :count] = states["rotors"]["speed"][slots, :count]
        self.is_running[slots] = self._has_run = True

    def copy(self, slots: Indices) -> ControllerCopy | None:
        """For a snapshot; None if none of them is running."""
        if not self.is_running[slots].any():
            return None
        words, tick = words_of(self._simulation.data.controllers)[slots], self._simulation.tick
        return ControllerCopy(
            words, self.is_running[slots], self.models_of(slots), self.settings, tick
        )

    def check_copy(self, copy: ControllerCopy, slots: Indices) -> None:
        """Refuse a copy of controllers that were made otherwise than these would be."""
        require_alike("controller", [copy.settings], [self.settings])
        require_alike("model", copy.models, self.models_of(slots))
        if copy.tick != self._simulation.tick:
            raise InputError(
                f"snapshot: its controller has another tick, {copy.tick / NANOSECONDS:g} s"
            )

    def restore(self, copy: ControllerCopy | None, slots: Indices) -> None:
        """Go on from a copy, or without one start afresh."""
        if copy:
            words_of(self._simulation.data.controllers)[slots] = copy.words
            self._has_run = True
        self.stop(slots)
        if copy:
            self.is_running[slots] = copy.is_running

    def _update_blanks(self) -> None:
        if self._blanks is None:
            models = self.models_of(np.arange(len(self.is_running)))
            pairs = list(zip(models, self._models.delays.tolist(), strict=True))
            kinds, row_of = distinct(pairs, lambda pair: (id(pair[0]), pair[1]))
            self._blanks = Blanks([self._blank(*pair) for pair in kinds], row_of)
        elif len(slots := np.flatnonzero(self._is_outdated)):
            wanted = zip(self.models_of(slots), self._models.delays[slots].tolist(), strict=True)
            make = functools.partial
            blanks = [self._memo.get(make(self._blank, *pair), *pair) for pair in wanted]
            self._blanks.replace(slots, blanks)
        self._is_outdated.fill(False)

    def _blank(self, model: Vehicle, delay: int) -> Sparse:
        if len(model.rotors) < 4:
            raise InputError(
                f"{model.name} cannot follow setpoints: thrust, roll, pitch and yaw need 4 rotors, "
                f"and it has {len(model.rotors)}"
            )
        tick, world = self._simulation.tick / NANOSECONDS, self._simulation.world
        timing = Timing(tick=tick, command_delay=delay * self._step / NANOSECONDS)
        records = np.zeros(1, CONTROLLER)
        configure_controller(records[0], model, world.gravity, self.settings, timing)
        return Sparse.of(records)
