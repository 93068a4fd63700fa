"""RunningStack: what a test can read of a stack, and do to it."""

import json
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.events import Event
from quadsim_ros.maths.quaternions import IDENTITY
from quadsim_ros.maths.vectors import ZERO
from quadsim_ros.simulation.snapshots import State
from quadsim_ros.specs.parameters import ARGUMENTS
from quadsim_ros.specs.settings import Initial
from quadsim_ros.testing.parameters import SetParameters
from quadsim_ros.testing.programs import Programs, as_parameter, as_text

_START_PATIENCE, _PATIENCE = 600.0, 60.0  # s of wall time; the first start compiles
_TICKS_AT_ONCE = 250  # so that the patience is for a stall, and not for a long flight
_AT_A_RESET = {name: ARGUMENTS[name] for name in ("mission", "world", "vehicle", "seed")}
_AT_A_RESET |= {each.name: f"simulator.initial.{each.name}" for each in fields(Initial)}


class RunningStack:
    """`running` and `attached` make one. It stands still between calls, so a test is repeatable.

    A request that is refused raises InputError with the cause, and changes nothing. `name` is that
    of a vehicle or an obstacle; by default it is the first vehicle.
    """

    def __init__(self, namespace: str, programs: Programs) -> None:
        from quadsim_ros.nodes.support.stack_client import StackClient  # it needs rclpy

        self._programs = programs
        self._client = StackClient(namespace, programs.check, _START_PATIENCE)
        try:
            launched = self._ask("attach")
        except BaseException:
            self.close()
            raise
        self._client.patience = _PATIENCE
        self._parameters = SetParameters(self._client, launched, namespace, programs.folder)

    @property
    def domain_id(self) -> int:
        """Its ROS domain."""
        return self._client.domain_id

    @property
    def output(self) -> str:
        """What the programs that were started for it have written."""
        return self._programs.output

    @property
    def time(self) -> float:
        """Simulated seconds since the last reset."""
        return float(self._ask("status")["time"])

    @property
    def is_over(self) -> bool:
        """Whether the flight has ended: with its mission, at its duration, or after a crash."""
        return bool(self._ask("status")["is_over"])

    @property
    def state(self) -> State:
        """The true state of the first vehicle."""
        return self.state_of(None)

    @property
    def entities(self) -> list[str]:
        """The names of the vehicles, and then of the obstacles."""
        return list(self._ask("entities"))

    @property
    def events(self) -> list[Event]:
        """Since the last reset."""
        return [Event(**event) for event in self._ask("result")["events"]]

    @property
    def summary(self) -> dict[str, Any]:
        """Of the flight so far, as `quadsim fly --json` prints it, but with no wall time."""
        return dict(self._ask("result")["summary"])

    def state_of(self, name: str | None) -> State:
        """The true state of a vehicle or an obstacle."""
        return State(**{key: np.array(v) for key, v in self._ask("state", name=name).items()})

    def reset(self, *, parameters: Mapping[str, Any] | None = None, **start: Any) -> None:
        """Start a new flight, as the stack was launched but for what is given.

        It takes `mission`, `world`, `vehicle`, `seed`, the names under `simulator.initial`, such as
        `position`, and `parameters` as `set_parameters` does. All that was spawned is deleted.
        """
        for name in start.keys() - _AT_A_RESET.keys():
            raise InputError(f'reset has no argument "{name}"; {suggest(name, _AT_A_RESET)}')
        wanted = {_AT_A_RESET[name]: value for name, value in start.items()} | {
            **(parameters or {})
        }
        self._ask("pause", paused=True)
        self._parameters.set_only(wanted)
        self._ask("reset")

    def step(self, ticks: int = 1) -> None:
        """Fly so many ticks, or to the end of the flight if that comes first."""
        if not isinstance(ticks, int | np.integer) or ticks < 0:
            raise InputError(f"ticks: expected a whole number from 0 up, got {ticks!r}")
        for done in range(0, ticks, _TICKS_AT_ONCE):
            if self._ask("step", ticks=min(ticks - done, _TICKS_AT_ONCE))["is_over"]:
                return

    def wait_until(
        self, condition: Callable[[], Any], timeout: float = 120.0, period: float = 0.1
    ) -> Any:
        """Fly until `condition()` is true, and return its value. It is asked once a `period`.

        Both times are simulated seconds. TimeoutError says that the flight or the time ran out.
        """
        status = self._ask("status")
        deadline, ticks = status["time"] + timeout, max(round(period / status["tick"]), 1)
        try:
            while not (value := condition()):
                if status["is_over"] or status["time"] >= deadline - 1e-9:
                    raise TimeoutError(self._why_not(status))
                if status["lockstep"]:
                    self.step(min(ticks, math.ceil((deadline - status["time"]) / status["tick"])))
                else:  # its autopilot goes by the wall clock
                    self._ask("pause", paused=False)
                    time.sleep(period)
                status = self._ask("status")
            return value
        finally:
            if not status["lockstep"]:
                self._ask("pause", paused=True)

    def set_state(
        self,
        name: str | None = None,
        *,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        orientation: ArrayLike | None = None,
        body_rates: ArrayLike | None = None,
    ) -> None:
        """Move a vehicle or an obstacle at once. What is left out stays as it is."""
        given = {"position": position, "velocity": velocity, "orientation": orientation}
        self._ask("set_state", name=name, **given, body_rates=body_rates)

    def apply(
        self,
        name: str | None = None,
        *,
        force: ArrayLike = ZERO,
        torque: ArrayLike = ZERO,
        in_body: bool = False,
    ) -> None:
        """Push a vehicle until the next call or reset, in N and N m. `apply()` releases it."""
        self._ask("apply", name=name, force=force, torque=torque, in_body=in_body)

    def spawn(
        self,
        name: str,
        what: str | Path | Mapping[str, Any],
        *,
        position: ArrayLike = ZERO,
        orientation: ArrayLike = IDENTITY,
    ) -> None:
        """Add a preset or a file, or by a mapping an obstacle or an entry of a fleet."""
        if isinstance(what, Mapping):
            files = (key for key in ("mission", "vehicle") if key in what)
            what = {**what, **{k: as_parameter(k, what[k], self._programs.folder) for k in files}}
        uri, text = ("", as_text(what)) if isinstance(what, Mapping) else (str(what), "")
        self._ask("spawn", name=name, uri=uri, text=text, position=position, turn=orientation)

    def delete(self, name: str) -> None:
        """Remove an obstacle, or a vehicle that was spawned."""
        self._ask("delete", name=name)

    def set_parameters(self, parameters: Mapping[str, Any]) -> None:
        """Set parameters of any node until the next reset, as {"controller.max_tilt_deg": 20}."""
        self._parameters.set(parameters)

    def call(self, service: str) -> str:
        """Call a Trigger service, such as mission/takeoff. Returns its message."""
        return self._client.trigger(service)

    def start(self, *command: Any) -> None:
        """Run a program in the stack's domain, until the stack ends. If it fails, the test does."""
        self._programs.start(command)

    def close(self) -> None:
        """Leave the stack. The end of the `with` block does this."""
        self._client.close()

    def _ask(self, do: str, **arguments: Any) -> Any:
        try:
            return self._client.request(json.loads(as_text({"do": do, **arguments})))
        except TimeoutError as error:
            waits = [line for line in self.output.splitlines() if "waiting for" in line]
            raise TimeoutError("\n".join([str(error), *waits[-1:]])) from None

    def _why_not(self, status: Mapping[str, Any]) -> str:
        ending = (
            f"the flight ended as {self.summary['outcome']}" if status["is_over"] else "time is up"
        )
        events = "".join(f"\n  {event}" for event in self.events[-10:])
        return f"the condition never held: {ending} at {status['time']:g} s{events}"
