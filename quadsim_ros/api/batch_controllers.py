"""A built-in controller for each vehicle of a batch."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.api.arguments import chosen, numbers
from quadsim_ros.control.cascade import CONTROLLER
from quadsim_ros.control.controller import Controller
from quadsim_ros.control.gains import Timing
from quadsim_ros.errors import InputError
from quadsim_ros.kernel import Records
from quadsim_ros.maths.quaternions import IDENTITY
from quadsim_ros.physics.rotors import MOTOR_COMMAND
from quadsim_ros.physics.stepping import Tables
from quadsim_ros.sensors.truth import FEEDBACK
from quadsim_ros.simulation.batch_stepping import (
    CALL,
    NO_GUIDANCE,
    SETPOINT,
    Indices,
    hold_setpoints,
)
from quadsim_ros.simulation.blanks import Blanks
from quadsim_ros.simulation.threads import share_out
from quadsim_ros.specs.settings import ControllerSettings, SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle

_SHAPES = {name: SETPOINT[name].shape for name in SETPOINT.names or ()}


class Controllers:
    """They cost time and memory, so they are made for the first setpoint."""

    def __init__(
        self,
        models: Sequence[Vehicle],
        gravity: float,
        settings: ControllerSettings,
        timing: SimulatorSettings,
        threads: int,
    ) -> None:
        self.records = np.zeros(0, CONTROLLER)
        self._models, self._gravity, self._settings = models, gravity, settings
        self._tick, self._steps_per_tick = timing.tick, round(timing.tick / timing.physics_step)
        self._blanks: Blanks | None = None
        self._in_command = False
        self._setpoints, self._call = np.zeros(len(models), SETPOINT), np.zeros(1, CALL)
        self._setpoints["orientation"] = IDENTITY
        self._scratch = [
            (np.zeros(1, FEEDBACK), np.zeros(1, MOTOR_COMMAND)) for _ in range(threads)
        ]

    def reset(self, slots: Indices) -> None:
        if self._blanks:
            self._blanks.restore(self.records, slots, slots)

    def let_go(self) -> None:
        """Something else commands the motors, so the next setpoint starts them afresh."""
        self._in_command = False

    def fly(
        self,
        plants: Records,
        tables: Tables,
        level: int,
        ticks: int,
        parts: Mapping[str, ArrayLike],
    ) -> None:
        """Hold a setpoint of that level, whose `parts` are fields of SETPOINT."""
        for name, given in parts.items():
            self._setpoints[name] = numbers(name, given, len(plants), _SHAPES[name])
        if not ticks:
            return
        if not self._in_command:
            self._take_command()
        horizon = max(self._settings.command_timeout, ticks * self._tick)
        self._call[0] = (level, ticks, self._steps_per_tick, horizon, self._settings.max_speed)
        shared = plants, self.records, self._setpoints, self._call, NO_GUIDANCE, tables

        def work(thread: int, begin: int, end: int) -> None:
            feedback, command = self._scratch[thread]
            hold_setpoints(begin, end, feedback, command, *shared)

        share_out(work, len(plants), ticks * self._steps_per_tick, len(self._scratch))

    def _take_command(self) -> None:
        if not self._blanks:
            self._blanks = Blanks(self._models, self._blank)
            self.records = np.zeros(len(self._models), CONTROLLER)
        self.reset(chosen(None, len(self._models)))
        self._in_command = True

    def _blank(self, model: Vehicle) -> Records:
        if len(model.rotors) < 4:
            raise InputError(
                f"{model.name} cannot follow setpoints: thrust, roll, pitch and yaw need 4 rotors, "
                f"and it has {len(model.rotors)}"
            )
        return Controller(model, self._gravity, self._settings, Timing(tick=self._tick)).records
