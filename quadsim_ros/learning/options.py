"""The keyword arguments of an environment, with their defaults and ranges."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import FieldError, Vector, field, read, shown
from quadsim_ros.specs.settings import SimulatorSettings, whole_periods
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle
from quadsim_ros.specs.world import PLACES, World, load_world

TASKS = {"quadsim_ros/Hover-v0": "hover", "quadsim_ros/Track-v0": "track"}
SCALES = ("mass_scale", "inertia_scale", "thrust_scale", "lag_scale")
NOISES = ("position_noise", "velocity_noise", "attitude_noise", "rate_noise")
DRAWN = ("wind_speed", "command_delay", *NOISES)  # the scales come with the vehicle that is drawn

Range: TypeAlias = float | tuple[float, float] | None  # one value, or the least and the most
_FACTORS, _TIMES = (0.1, 10), (1e-5, 1)


@dataclass(frozen=True, kw_only=True)
class Options:
    """All but the vehicle and the world. Each Range is drawn anew for every episode."""

    task: Literal["hover", "track"] = field("hover or track")
    action: Literal["rates", "rotors"] = field("rates or rotors", "rates")
    max_rate: float = field("the body rate of a full action", 4.0, "rad/s", (0.01, 50))
    period: float = field("between two actions", 0.02, "s", _TIMES)
    tick: float = field("of the rate loop", SimulatorSettings.tick, "s", _TIMES)
    physics_step: float = field("of the integrator", SimulatorSettings.physics_step, "s", _TIMES)
    threads: int | None = field("that share the vehicles", None, "", (1, 4096))
    render_mode: Literal["rgb_array"] | None = field("rgb_array is the vehicle's camera", None)
    goal: Vector = field("the point, or where the reference starts", (0.0, 0.0, 2.0), "m", PLACES)
    start_distance: float = field("the farthest start from the goal", 1.0, "m", (0, 1e3))
    max_error: float = field("farther from the setpoint ends an episode", 3.0, "m", (0.01, 1e4))

    mass_scale: Range = field("factor on the mass", None, "", _FACTORS)
    inertia_scale: Range = field("factor on the inertia", None, "", _FACTORS)
    thrust_scale: Range = field("factor on every rotor's kf", None, "", _FACTORS)
    lag_scale: Range = field("factor on every rotor's time constants", None, "", _FACTORS)
    wind_speed: Range = field("of a steady wind, from any side", None, "m/s", (0, 100))
    command_delay: Range = field("latency added to motor commands", None, "s", (0, 1))
    position_noise: Range = field("standard deviation", None, "m", (0, 10))
    velocity_noise: Range = field("standard deviation", None, "m/s", (0, 10))
    attitude_noise: Range = field("standard deviation", None, "rad", (0, 1))
    rate_noise: Range = field("standard deviation", None, "rad/s", (0, 10))

    def __post_init__(self) -> None:
        multiples = [("tick", self.tick, "physics_step"), ("period", self.period, "tick")]
        multiples += [("command_delay", s, "physics_step") for s in self.range_of("command_delay")]
        for name, duration, unit in multiples:
            if whole_periods(duration, step := getattr(self, unit)) is None:
                problem = f"{duration:g} s is not a whole multiple of {unit} ({step:g} s)"
                raise FieldError(name, problem)
        if self.start_distance >= self.max_error:
            problem = f"{self.start_distance:g} m is not below max_error ({self.max_error:g} m)"
            raise FieldError("start_distance", problem)
        for name in SCALES + DRAWN:
            least, most = self.range_of(name)
            if least > most:
                raise FieldError(name, f"give the lesser value first, as in ({most:g}, {least:g})")

    def range_of(self, name: str) -> tuple[float, float]:
        """The least and the most of a Range. One that is not given changes nothing."""
        given = getattr(self, name)
        given = float(name in SCALES) if given is None else given
        return given if isinstance(given, tuple) else (given, given)

    def given(self, names: tuple[str, ...]) -> list[str]:
        """Those of these names that have a value."""
        return [name for name in names if getattr(self, name) is not None]


def read_arguments(
    vehicle: Any = "rp1", world: Any = "empty", **keywords: Any
) -> tuple[Vehicle, World, Options]:
    """Check an environment's keywords, and name the first that is wrong."""
    for name, given, kind in (("vehicle", vehicle, Vehicle), ("world", world, World)):
        if not isinstance(given, str | Path | Mapping | kind):
            expected = f"a preset, a file, a mapping or a {kind.__name__}"
            raise InputError(f"{name}: expected {expected}, got {shown(given)}")
    options = read(Options, wrap(keywords, "environment"))
    return load_vehicle(vehicle), load_world(world), options
