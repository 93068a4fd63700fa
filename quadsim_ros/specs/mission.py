"""The mission file: a list of steps, each written as `- name: {options}`."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.document import Entry, merge, wrap
from quadsim_ros.formats.limits import MAX_RANGE, MAX_STEPS
from quadsim_ros.formats.schema import FieldError, Rule, Vector, convert, field, read
from quadsim_ros.maths.quaternions import wrapped
from quadsim_ros.specs.presets import FORMAT, read_merged
from quadsim_ros.specs.world import PLACES, Origin

SPEEDS = (0.01, 100)
_ACCELERATIONS = (0.01, 50)
ANGLES = (-1e5, 1e5)  # deg

Heading: TypeAlias = Literal["along", "keep"]
Waypoint: TypeAlias = tuple[float, ...]  # east, north, up, and perhaps a yaw in degrees


def _check_above_ground(name: str, places: Sequence[Waypoint]) -> None:
    if any(place[2] < 0 for place in places):
        raise FieldError(name, "z is below the ground; up is positive")


@dataclass(frozen=True, kw_only=True)
class Step:
    """One step of a mission. Places are in m east, north and up; `keyword` names it in a file."""

    keyword: ClassVar[str]
    shorthand: ClassVar[str]  # the option meant by a bare value, as in `- hold: 2`

    @property
    def size(self) -> int:
        """How much the step counts towards MAX_STEPS."""
        return 1

    @property
    def needs_flight(self) -> bool:
        """Whether a vehicle that stands disarmed must arm for it."""
        return True


@dataclass(frozen=True, kw_only=True)
class Travelling(Step):
    """A step that moves sideways, and so may face along its way or keep its heading."""

    heading: Heading | None = field("along or keep; the mission's if left out", None)

    def _check_one_heading(self, other: str, is_given: bool) -> None:
        if self.heading and is_given:
            raise FieldError("heading", f"{other} sets the heading too; give one of the two")


@dataclass(frozen=True, kw_only=True)
class TakeOff(Step):
    """Climb straight up to an altitude."""

    keyword, shorthand = "takeoff", "altitude"
    altitude: float = field("height to climb to", 1.2, "m", (0.05, MAX_RANGE))
    speed: float | None = field("top speed of the climb", None, "m/s", SPEEDS)


@dataclass(frozen=True, kw_only=True)
class GoTo(Travelling):
    """Fly straight to a position, and stop there."""

    keyword, shorthand = "goto", "position"
    position: Vector = field("east, north, up", unit="m", limits=PLACES)
    yaw_deg: float | None = field("heading to turn to on the way", None, "deg", ANGLES)
    speed: float | None = field("top speed on the way", None, "m/s", SPEEDS)

    def __post_init__(self) -> None:
        _check_above_ground("position", [self.position])
        self._check_one_heading("yaw_deg", self.yaw_deg is not None)


class Vertical(GoTo):
    """Move straight up or down to the position's height. `mission.speed` does not apply to it."""


@dataclass(frozen=True, kw_only=True)
class Hold(Step):
    """Stay in place, for a time or for ever."""

    keyword, shorthand = "hold", "duration"
    duration: float | None = field("how long; until stopped if left out", None, "s", (0, 1e6))

    @property
    def needs_flight(self) -> bool:
        """It may wait on the ground."""
        return False


@dataclass(frozen=True, kw_only=True)
class Yaw(Step):
    """Turn on the spot, to a heading or by an angle."""

    keyword, shorthand = "yaw", "to_deg"
    to_deg: float | None = field("heading, anticlockwise from east", None, "deg", ANGLES)
    by_deg: float | None = field("turn, anticlockwise; any number of turns", None, "deg", ANGLES)
    direction: Literal["shorter", "ccw", "cw"] = field("the way round to to_deg", "shorter")
    rate_deg: float = field("top rate of the turn", 60.0, "deg/s", (0.1, 720))

    def __post_init__(self) -> None:
        if (self.to_deg is None) == (self.by_deg is None):
            raise FieldError("to_deg", "give either to_deg or by_deg")

    def turn_from(self, yaw: float) -> float:
        """The angle that it turns from that yaw, both in rad and anticlockwise."""
        if self.to_deg is None:
            return math.radians(self.by_deg or 0.0)
        turn = wrapped(math.radians(self.to_deg) - yaw)
        way = {"shorter": 0, "ccw": 1, "cw": -1}[self.direction]
        return turn + (way * math.tau if way * turn < -1e-6 else 0.0)


@dataclass(frozen=True, kw_only=True)
class Orbit(Travelling):
    """Fly to the nearest point of a level circle, and then round it."""

    keyword, shorthand = "orbit", "centre"
    centre: Vector = field("east, north, up", unit="m", limits=PLACES)
    radius: float = field("of the circle", unit="m", limits=(0.05, MAX_RANGE))
    turns: float = field("how many times round", 1.0, limits=(0.01, 1000))
    speed: float | None = field("along the circle", None, "m/s", SPEEDS)
    direction: Literal["ccw", "cw"] = field("seen from above", "ccw")
    face_centre: bool = field("turn to look at the centre", False)

    def __post_init__(self) -> None:
        _check_above_ground("centre", [self.centre])
        self._check_one_heading("face_centre", self.face_centre)

    @property
    def size(self) -> int:
        """One for each eighth of a turn, and one for the way to the circle."""
        return int(8 * self.turns) + 1


def _read_waypoints(entry: Entry, key: str) -> tuple[Waypoint, ...]:
    rules = [Rule("", "m", *PLACES)] * 3 + [Rule("", "deg", *ANGLES)]
    waypoints = []
    for index, item in enumerate(entry.sequence(key)):
        name = f"{key}[{index}]"
        if len(values := item.sequence(name)) not in (3, 4):
            expected = "3 values, or 4 with a yaw in degrees"
            raise item.error(name, f"expected {expected}, got {len(values)}")
        numbers = (convert(float, rules[n], v, f"{name}[{n}]") for n, v in enumerate(values))
        waypoints.append(tuple(numbers))
    return tuple(waypoints)


@dataclass(frozen=True, kw_only=True)
class Waypoints(Travelling):
    """The base of the steps that fly through a list of places, each perhaps with a yaw."""

    waypoints: tuple[Waypoint, ...] = field(
        "a list of east, north, up", unit="m", reader=_read_waypoints
    )
    speed: float | None = field("top speed", None, "m/s", SPEEDS)
    acceleration: float | None = field("largest acceleration", None, "m/s^2", _ACCELERATIONS)

    def __post_init__(self) -> None:
        if not self.waypoints:
            raise FieldError("waypoints", "the list is empty")
        _check_above_ground("waypoints", self.waypoints)

    @property
    def size(self) -> int:
        """One for each waypoint."""
        return len(self.waypoints)


@dataclass(frozen=True, kw_only=True)
class SmoothPath(Waypoints):
    """The path of least snap through every waypoint."""

    keyword, shorthand = "path", "waypoints"


@dataclass(frozen=True, kw_only=True)
class Route(Waypoints):
    """Straight legs with slightly rounded corners, as a ground station draws them."""

    keyword, shorthand = "route", "waypoints"


@dataclass(frozen=True, kw_only=True)
class Return(Travelling):
    """Fly level to above the start, after climbing if it is below `altitude`. It does not land."""

    keyword, shorthand = "return", "altitude"
    altitude: float | None = field("climb to at least this first", None, "m", (0.05, MAX_RANGE))
    speed: float | None = field("top speed on the way", None, "m/s", SPEEDS)


def _read_name(entry: Entry, key: str) -> Any:
    if not (name := convert(str, Rule(""), entry, key)):
        raise entry.error(key, "give the name of an obstacle of the world")
    return name


@dataclass(frozen=True, kw_only=True)
class Land(Step):
    """Descend until the vehicle stands on something: in place, or onto an obstacle."""

    keyword, shorthand = "land", "speed"
    speed: float = field("speed of the descent", 0.35, "m/s", (0.1, 5))
    approach_speed: float | None = field("a faster one, down to 2 m", None, "m/s", (0.1, 10))
    onto: str | None = field("the name of an obstacle, which may move", None, reader=_read_name)
    closing_speed: float | None = field(
        "top speed toward that, relative to it", None, "m/s", SPEEDS
    )

    def __post_init__(self) -> None:
        if self.closing_speed and not self.onto:
            raise FieldError("closing_speed", "it is for a landing `onto` an obstacle")

    @property
    def needs_flight(self) -> bool:
        """Only to get to an obstacle."""
        return bool(self.onto)


@dataclass(frozen=True, kw_only=True, eq=False)
class Trajectory(Step):
    """Timed polynomials from another program's file. The vehicle first flies to their start."""

    keyword = "trajectory"
    durations: NDArray[np.float64]  # s, one per piece
    coefficients: NDArray[np.float64]  # pieces x (x, y, z, yaw) x 8 rising powers of its own time


def read_steps(entry: Entry, key: str) -> tuple[Step, ...]:
    """Read a list of steps, which must not be empty or exceed MAX_STEPS with its repeats."""
    steps = tuple(_read_step(item, f"{key}[{i}]") for i, item in enumerate(entry.sequence(key)))
    if not steps:
        raise entry.error(key, "the list is empty")
    if sum(step.size for step in steps) > MAX_STEPS:
        raise entry.error(key, f"more than {MAX_STEPS} steps and waypoints, with the repeats")
    return steps


@dataclass(frozen=True, kw_only=True)
class Repeat(Step):
    """Fly a list of steps several times."""

    keyword, shorthand = "repeat", "times"
    times: int = field("how often in all", limits=(1, MAX_STEPS))
    steps: tuple[Step, ...] = field("a list of steps", reader=read_steps)

    @property
    def size(self) -> int:
        """That of its steps, written out."""
        return self.times * sum(step.size for step in self.steps)


STEPS: dict[str, type[Step]] = {
    step.keyword: step
    for step in (TakeOff, GoTo, Hold, Yaw, Orbit, SmoothPath, Route, Repeat, Return, Land)
}


def _read_step(entry: Entry, key: str) -> Step:
    written: Any = entry.value
    if isinstance(written, str):
        written = {written.lower(): Entry(None, entry.origin)}
    if not isinstance(written, dict) or len(written) != 1:
        raise entry.error(key, 'expected one step, such as "- hold: {duration: 2}"')
    ((keyword, options),) = written.items()
    if keyword not in STEPS:
        raise entry.error(key, f'unknown step "{keyword}"; {suggest(keyword, STEPS)}')
    step = STEPS[keyword]
    if options.value is not None and not isinstance(options.value, dict):
        options = Entry({step.shorthand: options}, options.origin)
    return read(step, options, f"{key}.{keyword}")


def unrolled(steps: Sequence[Step]) -> Iterator[Step]:
    """The steps in the order of flying, with every Repeat written out."""
    for step in steps:
        if isinstance(step, Repeat):
            for _ in range(step.times):
                yield from unrolled(step.steps)
        else:
            yield step


@dataclass(frozen=True, kw_only=True)
class Programme:
    """A mission as loaded: its steps and their defaults, or the path of a Python script."""

    name: str = field("a name for logs and bags", "mission")
    speed: float = field("top speed, unless a step gives its own", 1.0, "m/s", SPEEDS)
    acceleration: float = field("largest acceleration", 1.5, "m/s^2", _ACCELERATIONS)
    heading: Heading = field("along or keep, unless a step gives its own", "keep")
    steps: tuple[Step, ...] = field("a list of steps", reader=read_steps)
    home: Origin | None = None  # where on the earth an imported plan's 0, 0, 0 is
    # A plan's MAVLink items as they are, for a firmware.
    items: tuple[Any, ...] = dataclasses.field(default=(), compare=False, repr=False)
    notices: tuple[str, ...] = ()  # what an importer skipped or supplied
    script: Path | None = None  # a Python mission, which has no steps
    function: Callable[..., Any] | None = None  # its `step`, if given so: the script is not run
    offset: tuple[float, float] = (0.0, 0.0)  # by which it has been moved, east and north

    def faces_along(self, step: Travelling) -> bool:
        """Whether the vehicle faces along its way in that step."""
        return (step.heading or self.heading) == "along"

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to fly, as with the mission `none`."""
        return not self.steps and self.script is None

    @property
    def ends(self) -> bool:
        """Whether it has something to fly and no endless hold. A script counts as ending."""
        holds = (step for step in unrolled(self.steps) if isinstance(step, Hold))
        return not self.is_empty and all(hold.duration is not None for hold in holds)


def read_programme(source: str | Path | Mapping[str, Any]) -> Programme:
    """Load and check a YAML mission, by a preset's name or a path, or a mapping with its keys."""
    if not isinstance(source, Mapping):
        return read(Programme, read_merged("mission", source))
    document = wrap(source, "mission")
    keys = document.mapping("")
    if (given := keys.pop("format", None)) and convert(float, Rule(""), given, "format") != FORMAT:
        raise given.error("format", f"this release reads format {FORMAT}, not {given.shown()}")
    layers = []
    if base := keys.pop("extends", None):
        name = convert(str, Rule(""), base, "extends")
        try:
            layers.append(read_merged("mission", name))
        except InputError as error:
            raise base.error("extends", str(error)) from None
    keys.setdefault("name", Entry(Programme.name, document.origin))  # and not that of its base
    return read(Programme, merge(*layers, Entry(keys, document.origin)))
