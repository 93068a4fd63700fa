"""Makes and calls a user's function or class, and explains what goes wrong in it."""

import copy
import inspect
import numbers
from collections.abc import Callable
from typing import Any

from quadsim_ros.control.commands import FOR_THE_MISSION, CommandRecord
from quadsim_ros.control.setpoint import SPEEDS
from quadsim_ros.errors import HookError, InputError
from quadsim_ros.formats.callables import code_of, name_of, takes, unwrapped
from quadsim_ros.formats.python_file import at_users_line
from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.simulation.hooks.now import Now, Snapshot
from quadsim_ros.simulation.hooks.outputs import WrongValueError, write_command
from quadsim_ros.simulation.setup.controller_source import Source
from quadsim_ros.simulation.snapshots import State
from quadsim_ros.specs.vehicle import Vehicle


class Hook:
    """A function as it is, or a class made anew for one vehicle. `tick` is in ns.

    `role` is the argument that gave it, and `parameters` name what it is called with.
    """

    def __init__(
        self, given: Any, role: str, parameters: tuple[str, ...], vehicle: Vehicle, tick: int
    ) -> None:
        given = given.load() if isinstance(given, Source) else given
        inner = unwrapped(given)
        self.label = f"{role} {name_of(given)}"
        self._call = self._make(given, vehicle) if inspect.isclass(inner) else given
        if not callable(self._call):
            how = f"give it `def __call__(self, {', '.join(parameters)}):`"
            how = how if inspect.isclass(inner) else "expected a function or a class"
            raise InputError(f"{self.label} cannot be called; {how}")
        if not takes(self._call, *parameters):
            raise InputError(f"{self.label} must take ({', '.join(parameters)}), and no more")
        self._period = self._period_in(tick)
        self._due = 0
        self._samples: list[bytes] = []

    def _make(self, kind: Any, vehicle: Vehicle) -> Any:
        vehicle = copy.deepcopy(vehicle)  # since a class may scale its cached arrays in place
        # A first parameter with a default, such as a dataclass's gain, is not for the vehicle.
        ways: list[Any] = [((), {"vehicle": vehicle}), ((), {}), ((vehicle,), {})]
        way = next((way for way in ways if takes(kind, *way[0], **way[1])), None)
        if way is None:
            raise InputError(f"{self.label}: __init__ must take (self, vehicle), and no more")
        try:
            return kind(*way[0], **way[1])
        except (Exception, SystemExit) as error:
            problem = f"{self.label} cannot be made: {type(error).__name__}: {error}"
            raise InputError(at_users_line(error, problem, "error")) from error

    def _period_in(self, tick: int) -> int:
        if (period := getattr(self._call, "period", None)) is None:
            return tick
        is_number = isinstance(period, numbers.Real) and period < 1e9
        whole = nanoseconds(float(period)) if is_number else 0
        if whole <= 0 or whole % tick:
            raise InputError(
                f"{self.label}: its period, {period!r:.40}, is not a whole multiple of "
                f"simulator.tick ({tick / NANOSECONDS:g} s); change either"
            )
        return whole

    def is_due(self, time: int) -> bool:
        """True once, on the first tick at or after each multiple of its period."""
        if time < self._due:
            return False
        self._due = (time // self._period + 1) * self._period
        return True

    def now(self, snapshot: Snapshot, truth: State | None = None) -> Now | None:
        """Give it every tick. Returns what to call it with, if it is due."""
        self._samples.append(snapshot.samples)
        if not self.is_due(snapshot.time):
            return None
        samples, self._samples = self._samples, []
        return Now(snapshot, self._period / NANOSECONDS, samples, truth)

    def call(self, take: Callable[[Any], Any], time: float, name: str, *arguments: Any) -> Any:
        """Call it for the vehicle of that name, and pass what it returns through `take`."""
        try:
            output = self._call(*arguments)
        except (Exception, SystemExit) as error:
            problem = f"{self._at(time, name)} raised {type(error).__name__}: {error}"
            raise HookError(at_users_line(error, problem, self._place)) from error
        try:
            return take(output)
        except WrongValueError as error:
            shown = " ".join(repr(output).split())
            problem = f"{self._at(time, name)} returned {shown:.120}; {error}"
            raise HookError(f"{self._place}: {problem}") from None

    def _at(self, time: float, name: str) -> str:
        return f"at {time:.3f} s{f' in {name}' * bool(name)}, {self.label}"

    @property
    def _place(self) -> str:
        code = code_of(self._call)
        return f"{code.co_filename}:{code.co_firstlineno}" if code else "error"


class UserController(Hook):
    """The user's controller, which writes one COMMAND in place of the mission's path."""

    def __init__(self, given: Any, vehicle: Vehicle, tick: int, command: CommandRecord) -> None:
        super().__init__(given, "controller", ("now",), vehicle, tick)
        self._command, self._rotor_count, self._is_armed = command, len(vehicle.rotors), False
        command["use"], command["level"] = FOR_THE_MISSION, SPEEDS

    def update(self, snapshot: Snapshot) -> None:
        """Give it every tick. Between its calls the command is held."""
        if now := self.now(snapshot):
            self._is_armed = now.armed
            self.call(self._write, now.time, now.name, now)

    def _write(self, output: Any) -> None:
        if output is None and not self._is_armed:
            output = [0.0] * self._rotor_count
        write_command(output, self._rotor_count, self._command)
