"""Judges whether the vehicle keeps to its track, by what it knows of its own position."""

import math
from typing import Annotated, TypeAlias

from quadsim_ros.control.reference import BY_POSITION, Guidance
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, kernel, layout
from quadsim_ros.maths.vectors import VECTOR, ZERO, dot, norm, store, subtract, vector

TRACK = layout(
    max_error="f8",  # m; infinite for never
    tolerance="f8",  # m from the end of a step that count as arriving
    stance="f8",  # m: no vehicle gets lower than it stands
    error="f8",  # m from the latest setpoint; 0 unless that is flown
    near_at="i8",  # when it was last within the tolerance of its setpoint
    is_astray="?",  # it has been reported, and is not yet back
    stuck_at=VECTOR,
    stuck_since="i8",
    awaits_arrival="?",
    destination=VECTOR,
    nearest="f8",
    overdue_at="i8",
)
Track: TypeAlias = Annotated[Record, TRACK]

_TOLERANCE = 0.5  # m, at the default max_error of 2 m
_PATIENCE = 3 * NANOSECONDS  # for a vehicle that lags, or that a gust has pushed aside
_LEAST_PROGRESS = 0.1  # of the way to its setpoint, in that time
_NOT_YET = 2**62


@kernel
def _way_to(track: Track, position: Vector, place: Vector) -> Vector:
    return subtract((place[0], place[1], max(place[2], track["stance"])), position)


@kernel
def _is_held_back(track: Track, position: Vector, way: Vector) -> bool:
    """Short of its setpoint, and getting neither nearer nor further by its own motion."""
    # A wind may hold a vehicle aside for good, but the controller always makes up its height.
    is_short = norm(way) > track["tolerance"] or way[2] > track["tolerance"] / 2
    progress = dot(subtract(position, vector(track["stuck_at"])), way)
    return bool(is_short and abs(progress) < _LEAST_PROGRESS * dot(way, way))


@kernel
def measure_error(track: Track, guidance: Guidance, position: Vector, time: int) -> None:
    """Note how far the vehicle is from each new setpoint, and from the place that it awaits."""
    setpoint, way = vector(guidance["now"]["position"]), ZERO
    if guidance["armed"] and guidance["level"] == BY_POSITION:
        way = _way_to(track, position, setpoint)
        if guidance["landing"]:  # its setpoint sinks on through whatever the vehicle stands on
            way = (way[0], way[1], max(setpoint[2] - position[2], 0.0))
        elif norm(way) <= track["tolerance"] / 4:
            track["is_astray"] = False
    track["error"] = norm(way)
    if track["error"] <= track["tolerance"]:
        track["near_at"] = time
    if not _is_held_back(track, position, way):
        store(track["stuck_at"], position)
        track["stuck_since"] = time
    if track["awaits_arrival"]:
        destination = vector(track["destination"])
        track["nearest"] = min(track["nearest"], norm(_way_to(track, position, destination)))
        track["awaits_arrival"] = track["nearest"] > track["tolerance"]
        if norm(subtract(setpoint, destination)) <= track["tolerance"] / 4:
            track["overdue_at"] = min(track["overdue_at"], time + _PATIENCE)


@kernel
def _is_overdue(track: Track, time: int) -> bool:
    return bool(track["awaits_arrival"] and time >= track["overdue_at"])


@kernel
def is_off_track(track: Track, time: int) -> bool:
    """Whether the vehicle has newly strayed or got stuck, or is overdue at a place."""
    is_short = track["error"] > track["tolerance"] / 2
    is_stuck = is_short and time - track["stuck_since"] >= _PATIENCE
    strays = is_stuck or track["error"] > track["max_error"]
    return bool((strays and not track["is_astray"]) or _is_overdue(track, time))


class TrackWatch:
    """Sets what a TRACK expects, and words its findings. `max_error` in m is 0 for no limit."""

    def __init__(self, track: Track, max_error: float, stance: float) -> None:
        self._track = track
        track["max_error"], track["stance"] = max_error or math.inf, stance
        # The tolerance grows with a limit above the default, and is never above the limit.
        track["tolerance"] = max(track["max_error"] / 4, min(track["max_error"], _TOLERANCE))
        self._awaited = ""
        self.finding = ""  # the latest, in words

    @property
    def awaits_arrival(self) -> bool:
        """Whether the vehicle has yet to reach the place that was last expected."""
        return bool(self._track["awaits_arrival"])

    def was_near(self, time: int) -> bool:
        """Whether it has lately been at its setpoint."""
        return bool(time - self._track["near_at"] < _PATIENCE)

    def expect_now(self, place: Vector, position: Vector, time: int, what: str) -> None:
        """As `expect`, when the setpoint is there already. A place still awaited is kept."""
        if not self.awaits_arrival:
            self.expect(place, position, what)
            self._track["overdue_at"] = time + _PATIENCE

    def expect(self, place: Vector, position: Vector, what: str) -> None:
        """The vehicle must reach `place`, soon after the setpoint does."""
        track, self._awaited = self._track, what
        store(track["destination"], place)
        track["nearest"], track["overdue_at"] = norm(_way_to(track, position, place)), _NOT_YET
        track["awaits_arrival"] = track["nearest"] > track["tolerance"]

    def forget(self) -> None:
        """The setpoint starts afresh, so what the last one asked no longer counts."""
        self._track["error"], self._track["awaits_arrival"] = 0.0, False

    def note(self, finding: str) -> None:
        """Take a finding that another has made, if it is not empty and there is a limit."""
        if finding and math.isfinite(self._track["max_error"]):
            self.finding = finding

    def judge(self, setpoint: Vector, state: str, time: int) -> None:
        """Word the `finding` after `is_off_track`: once, however many places are missed."""
        track = self._track
        if not track["is_astray"]:
            how = "is" if track["error"] > track["max_error"] else "is stuck"
            self.finding = (
                f"it stays {track['nearest']:.2f} m from {self._awaited} "
                f"at {_words(vector(track['destination']))}"
                if _is_overdue(track, time)
                else f"in {state} it {how} {track['error']:.2f} m from its setpoint "
                f"at {_words(setpoint)}"
            )
        track["is_astray"], track["awaits_arrival"] = True, False


def _words(place: Vector) -> str:
    return "{:.1f}, {:.1f}, {:.1f} m".format(*(round(value, 1) + 0.0 for value in place))
