"""A flight of the real model, kept so that it can be both measured and shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.api.simulator import Simulator
from quadsim_ros.kernel import Floats
from quadsim_ros.simulation.hooks.outputs import Throttle
from quadsim_ros.specs.vehicle import Vehicle

Probe = Callable[[Simulator], Mapping[str, Any]]


@dataclass(frozen=True)
class Recording:
    """The state at the start, and after each sample."""

    vehicle: Vehicle
    time: Floats
    commands: Floats  # held up to each time
    readings: dict[str, Floats]  # the probe's
    position: Floats
    velocity: Floats
    orientation: Floats
    body_rates: Floats
    rotor_speeds: Floats

    def row(self, time: float) -> int:
        """The index of the sample nearest to a time in s."""
        return int(np.argmin(np.abs(self.time - time)))


def record(
    simulator: Simulator,
    schedule: Sequence[tuple[float, ArrayLike | Throttle]],
    step: float,
    stride: int = 1,
    probe: Probe = lambda _: {},
) -> Recording:
    """Fly (until, command) pairs. Sample every `stride` steps, and at each `until`."""
    times, states, readings = [simulator.time], [vars(simulator.state)], [probe(simulator)]
    commands = []
    for until, command in schedule:
        hold = simulator.step_throttle if isinstance(command, Throttle) else simulator.step
        values = command.values if isinstance(command, Throttle) else command
        for left in range(round((until - simulator.time) / step), 0, -stride):
            hold(values, min(left, stride) * step)
            commands.append(values)
            times.append(simulator.time)
            states.append(vars(simulator.state))
            readings.append(probe(simulator))
    time, held = np.array(times), np.array([commands[0], *commands], dtype=float)
    return Recording(simulator.vehicle, time, held, _columns(readings), **_columns(states))


def wrench_of(simulator: Simulator) -> dict[str, Any]:
    """A probe that reads the "force" and the "torque" on the body."""
    return simulator.wrench()._asdict()


def _columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, Floats]:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
