"""Judges whether the vehicle keeps to its track, by what it knows of its own position."""

import math

from quadsim_ros.control.reference import BY_POSITION
from quadsim_ros.kernel import NANOSECONDS, Record, kernel, layout
from quadsim_ros.physics.vectors import VECTOR, norm, store, subtract, vector
from quadsim_ros.specs.schema import Vector

TRACK = layout(
    max_error="f8",  # m; infinite for never
    tolerance="f8",  # m from the end of a step that count as arriving
    stance="f8",  # m: no vehicle gets lower than it stands
    error="f8",  # m from the latest setpoint; 0 unless that is flown
    near_at="i8",  # when it was last within the tolerance of its setpoint
    is_astray="?",  # it has been reported, and is not yet back
    awaits_arrival="?",
    destination=VECTOR,
    nearest="f8",
    overdue_at="i8",
)

_TOLERANCE = 0.25  # m, at the default max_error of 2 m
_PATIENCE = 3 * NANOSECONDS  # for a vehicle that lags, or that a gust has pushed aside
_NOT_YET = 2**62


@kernel
def _distance(track: Record, position: Vector, place: Vector) -> float:
    height = max(place[2], track["stance"])
    return norm(subtract(position, (place[0], place[1], height)))


@kernel
def measure_error(track: Record, guidance: Record, position: Vector, time: int) -> None:
    """After each setpoint."""
    if not (guidance["armed"] and guidance["level"] == BY_POSITION):
        track["error"] = 0.0
        return
    setpoint = vector(guidance["now"]["position"])
    if guidance["landing"]:  # its setpoint sinks on through whatever the vehicle stands on
        x, y, z = subtract(position, setpoint)
        track["error"] = norm((x, y, min(z, 0.0)))
    else:
        track["error"] = _distance(track, position, setpoint)
    is_near = track["error"] <= track["tolerance"]
    if is_near:
        track["near_at"] = time
    if track["error"] <= track["tolerance"] / 2 and not guidance["landing"]:
        track["is_astray"] = False
    if track["awaits_arrival"]:
        destination = vector(track["destination"])
        track["nearest"] = min(track["nearest"], _distance(track, position, destination))
        # A gust may keep it a little further off, if it then catches up with its setpoint.
        track["awaits_arrival"] = track["nearest"] > track["tolerance"] * (2 if is_near else 1)
        if norm(subtract(setpoint, destination)) <= track["tolerance"] / 2:
            track["overdue_at"] = min(track["overdue_at"], time + _PATIENCE)


@kernel
def is_off_track(track: Record, time: int) -> bool:
    strayed = track["error"] > track["max_error"] and not track["is_astray"]
    return bool(strayed or (track["awaits_arrival"] and time >= track["overdue_at"]))


class TrackWatch:
    def __init__(self, track: Record, max_error: float, stance: float) -> None:
        self._track = track
        track["max_error"], track["stance"] = max_error or math.inf, stance
        # The tolerance grows with a limit above the default, and is never above the limit.
        track["tolerance"] = max(track["max_error"] / 8, min(track["max_error"], _TOLERANCE))
        self._awaited = ""
        self.finding = ""  # the latest, in words

    @property
    def awaits_arrival(self) -> bool:
        return bool(self._track["awaits_arrival"])

    def was_near(self, time: int) -> bool:
        """Whether it has lately been at its setpoint."""
        return bool(time - self._track["near_at"] < _PATIENCE)

    def expect_now(self, place: Vector, position: Vector, time: int, what: str) -> None:
        """The setpoint is there. A place that is still awaited stays the one to be reported."""
        if not self.awaits_arrival:
            self.expect(place, position, what)
            self._track["overdue_at"] = time + _PATIENCE

    def expect(self, place: Vector, position: Vector, what: str) -> None:
        """The vehicle must reach `place`, soon after the setpoint does."""
        track, self._awaited = self._track, what
        store(track["destination"], place)
        track["nearest"], track["overdue_at"] = _distance(track, position, place), _NOT_YET
        track["awaits_arrival"] = track["nearest"] > track["tolerance"]

    def forget(self) -> None:
        """The setpoint starts afresh, so what the last one asked no longer counts."""
        self._track["error"], self._track["awaits_arrival"] = 0.0, False

    def judge(self, setpoint: Vector, state: str) -> None:
        """Answer `is_off_track`. An excursion is one finding, however many places it misses."""
        track = self._track
        if not track["is_astray"] and track["error"] > track["max_error"]:
            self.finding = (
                f"in {state} it is {track['error']:.2f} m from its setpoint at {_words(setpoint)}"
            )
        elif not track["is_astray"]:
            self.finding = (
                f"it stays {track['nearest']:.2f} m from {self._awaited} "
                f"at {_words(vector(track['destination']))}"
            )
        track["is_astray"], track["awaits_arrival"] = True, False


def _words(place: Vector) -> str:
    return "{:.1f}, {:.1f}, {:.1f} m".format(*(round(value, 1) + 0.0 for value in place))
