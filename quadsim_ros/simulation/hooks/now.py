"""`now`: what a controller or an observer is told of a tick.

It is made from what the topics carry, so that a flight is the same direct and over ROS.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quadsim_ros.control.reference import REFERENCE, GuidanceArray, sample_between
from quadsim_ros.errors import InputError
from quadsim_ros.kernel import NANOSECONDS, Floats, Records, fixed_entry, layout
from quadsim_ros.maths.quaternions import QUATERNION, quaternion, store_quaternion, to_world
from quadsim_ros.maths.vectors import VECTOR, store, vector
from quadsim_ros.mission.course import sample_course
from quadsim_ros.mission.guide import GUIDE
from quadsim_ros.mission.pieces import Pieces
from quadsim_ros.physics.readings import FeedbackArray
from quadsim_ros.physics.state import PER_ROTOR
from quadsim_ros.sensors.measurements import Measurements, measurements_from
from quadsim_ros.sensors.registry import SAMPLES
from quadsim_ros.simulation.snapshots import State

# All doubles, so that a copy is one call, and its parts are slices of it.
_OBSERVATION = layout(
    position=VECTOR,
    velocity=VECTOR,
    orientation=QUATERNION,
    rates=VECTOR,
    setpoint=REFERENCE,
    battery=VECTOR,
    armed="f8",
    speeds=PER_ROTOR,
)
_SETPOINT, _BATTERY, _ARMED, _SPEEDS = 13, 27, 30, 31  # where these start
_JERK_SPAN = NANOSECONDS // 1000
_LATEST = 1e9  # s


class Setpoint(NamedTuple):
    """Where the mission wants the vehicle, in the world: m, m/s, m/s^2, m/s^3, rad and rad/s.

    From `now.reference(times)` each has a row for each time.
    """

    position: Floats
    velocity: Floats
    acceleration: Floats
    jerk: Floats
    yaw: Any
    yaw_rate: Any


class BatteryReading(NamedTuple):
    """The pack as battery_state last gave it: V at the terminals, A drawn, charge from 0 to 1."""

    voltage: float
    current: float
    charge: float


class Snapshot(NamedTuple):
    """A copy of one tick, which later ticks do not change. `Now` reads it on demand."""

    time: int  # ns
    name: str
    observations: Mapping[str, Floats]  # of every vehicle, by name
    guide: bytes  # one GUIDE
    pieces: Pieces | None  # None under a firmware
    samples: bytes  # the SAMPLES of each tick since the last snapshot


@fixed_entry
def _observe(
    feedback: FeedbackArray,
    guidance: GuidanceArray,
    time: int,
    observations: Annotated[Records, _OBSERVATION],
) -> None:
    odometry, battery, seen = feedback[0]["odometry"], feedback[0]["battery"], observations[0]
    orientation = quaternion(odometry["orientation"])
    store(seen["position"], vector(odometry["position"]))
    store(seen["velocity"], to_world(orientation, vector(odometry["velocity_body"])))
    store_quaternion(seen["orientation"], orientation)
    store(seen["rates"], vector(odometry["rates"]))
    sample_between(guidance[0]["now"], guidance[0]["next"], time, seen["setpoint"])
    seen["battery"][0], seen["battery"][1] = battery["voltage"], 0.0 - battery["current"]
    seen["battery"][2], seen["armed"] = battery["percentage"], guidance[0]["armed"]
    for index in range(len(seen["speeds"])):
        seen["speeds"][index] = feedback[0]["rotors"]["speeds"][index]


class Observer:
    """Copies the numbers of `now` out of one FEEDBACK and one GUIDANCE."""

    def __init__(self, feedback: FeedbackArray, guidance: GuidanceArray, rotor_count: int) -> None:
        self._feedback, self._guidance = feedback, guidance
        self._records = np.zeros(1, _OBSERVATION)
        self._numbers: Floats = self._records.view(np.float64)[: _SPEEDS + rotor_count]

    def observe(self, time: int) -> Floats:
        """The vehicle's entry for a Snapshot, at a time in ns."""
        _observe(self._feedback, self._guidance, time, self._records)
        return self._numbers.copy()


class Now:
    """One tick, as a controller or an observer sees it. It can be kept: later ticks leave it alone.

    `time` is in s since the start, and `period` the s between two calls. `name` is the vehicle's
    in a fleet, and otherwise empty. `truth` is the true State for an observer, and otherwise None.
    """

    def __init__(
        self, snapshot: Snapshot, period: float, samples: Sequence[bytes], truth: State | None
    ) -> None:
        self.time, self.period, self.name = snapshot.time / NANOSECONDS, period, snapshot.name
        self.truth = truth
        self._snapshot, self._samples = snapshot, samples
        self._numbers = snapshot.observations[snapshot.name]

    def __repr__(self) -> str:
        return f"Now(time={self.time:g}, name={self.name!r}, armed={self.armed})"

    @property
    def armed(self) -> bool:
        """While this is false the motors are off, whatever the controller returns."""
        return bool(self._numbers[_ARMED])

    @property
    def state(self) -> State:
        """The vehicle's motion: the estimate if an estimator runs, and otherwise the truth."""
        return _state(self._numbers)

    @property
    def setpoint(self) -> Setpoint:
        """Where the mission wants the vehicle at this time."""
        own = self._numbers[_SETPOINT:_BATTERY].copy()
        return Setpoint(own[:3], own[3:6], own[6:9], own[9:12], own.item(12), own.item(13))

    @property
    def power(self) -> BatteryReading:
        """The pack, as of the mission's latest setpoint."""
        return BatteryReading(*self._numbers[_BATTERY:_ARMED].tolist())

    @cached_property
    def neighbours(self) -> dict[str, State]:
        """The other vehicles of the fleet by name, each as it knows itself."""
        everyone = self._snapshot.observations.items()
        return {name: _state(numbers) for name, numbers in everyone if name != self.name}

    @cached_property
    def sensors(self) -> Measurements:
        """Each sensor's latest sample since the last call; None for one that has sent nothing."""
        samples = b"".join(self._samples) or bytes(SAMPLES.itemsize)
        ticks = map(measurements_from, np.frombuffer(samples, SAMPLES))
        latest = next(ticks)
        for later in ticks:
            sent = {name: value for name, value in vars(later).items() if value is not None}
            latest = dataclasses.replace(latest, **sent)
        return latest

    def reference(self, times: ArrayLike) -> Setpoint:
        """The way ahead as it is planned now, with a row for each time, in s since the start."""
        if self._snapshot.pieces is None:
            raise InputError("reference: a firmware does not tell the way ahead; use now.setpoint")
        seconds = np.asarray(times, float)
        if seconds.ndim > 1 or not (np.abs(seconds) < _LATEST).all():
            raise InputError(f"reference: expected a list of finite times, got {times!r:.60}")
        whole, places = np.unique(np.round(seconds * NANOSECONDS), return_inverse=True)
        guides, rows = np.frombuffer(self._snapshot.guide, GUIDE), places.reshape(seconds.shape)
        points = sample_course(guides, self._snapshot.pieces, whole)[rows]
        later = sample_course(guides, self._snapshot.pieces, whole + _JERK_SPAN)[rows]
        position, velocity, acceleration = (points[name] for name in Setpoint._fields[:3])
        jerk = (later["acceleration"] - acceleration) * (NANOSECONDS / _JERK_SPAN)
        yaw = 2.0 * np.arctan2(points["orientation"][..., 2], points["orientation"][..., 3])
        yaw = math.pi - (math.pi - yaw) % math.tau
        return Setpoint(position, velocity, acceleration, jerk, yaw, points["yaw_rate"])


def _state(numbers: Floats) -> State:
    own = numbers.copy()  # the user may change it
    return State(own[:3], own[3:6], own[6:10], own[10:_SETPOINT], own[_SPEEDS:])
