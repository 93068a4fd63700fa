"""What a sensor's file declares, and what its functions are given."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from quadsim_ros.formats.limits import MAX_RATE
from quadsim_ros.formats.schema import Vector, field
from quadsim_ros.geometry.bodies import Bodies
from quadsim_ros.geometry.scenery import Scenery
from quadsim_ros.kernel import Floats, Record, kernel
from quadsim_ros.maths.quaternions import (
    IDENTITY,
    Quaternion,
    compose,
    from_roll_pitch_yaw,
    to_world,
)
from quadsim_ros.maths.vectors import add
from quadsim_ros.sensors.faults import Faults

# The limits of keys that several sensors have, in Hz and in s.
RATES, CORRELATION_TIMES = (0.01, MAX_RATE), (0.01, 1e6)


class Setup(NamedTuple):
    """What a sensor may need to know of the world, besides its own spec."""

    origin: Vector  # of the world: latitude and longitude in degrees, altitude in m
    magnetic_field_ut: Vector  # east, north, up


class PowerOn(NamedTuple):
    """What a sensor may need to know of the start of one flight."""

    seed: int
    hover_speed: float  # rad/s of the rotors, in the earth's gravity whatever the world's
    rates: Vector  # rad/s, in the body frame


class Truth(NamedTuple):
    """The true state at one tick, of the body frame's origin. A sensor only reads it."""

    time: int  # ns since the last reset
    span: float  # s covered by the latest tick
    position: Vector  # m, in the world
    velocity: Vector  # m/s, in the world
    orientation: Quaternion  # body to world
    rates: Vector  # rad/s, in the body frame
    specific_force: Vector  # m/s^2, in the body frame
    airspeed: Vector  # m/s through the air, in the body frame
    air_density: float  # kg/m^3
    rotor_speeds: Floats  # rad/s
    rotor_angles: Floats  # rad
    rotor_handedness: Floats  # 1 or -1
    scenery: Scenery  # the ground and the obstacles
    world_seconds: float  # the time that the obstacles go by
    bodies: Bodies  # of a fleet. They are at this tick only when a range finder is due
    slot: int  # its own row of them


@kernel
def mounted(truth: Truth, position: Vector, mounting: Quaternion) -> tuple[Vector, Quaternion]:
    """The pose in the world of a sensor that has this pose in the body frame."""
    place = add(truth.position, to_world(truth.orientation, position))
    return place, compose(truth.orientation, mounting)


class Message(NamedTuple):
    """How a sample goes onto one topic and is read back, as data, since only nodes import ROS.

    A path such as "twist.linear" leads to a number, a vector, a quaternion, or a covariance, whose
    diagonal is set. Several paths with spaces between them share out an array.
    """

    topic: str
    type: str
    fields: Mapping[str, str]  # the path of each of the sample's fields that it carries
    constants: Mapping[str, Any] = {}  # values by path
    in_world: bool = False  # its frame is the world's, and the sensor's is any child frame


def copied(values: Any) -> Any:
    """A field of one sample or of many, as a float or as a new array of them."""
    return np.array(values, np.float64) if values.ndim else float(values)


@dataclass(frozen=True, kw_only=True)
class Sensor(ABC):
    """All that the package knows of one sensor. A subclass's fields are its keys in a vehicle file.

    With a key `position`, or when it is turned, it has the frame NAME_link. One that sends late
    has a `latency`, and in its sample the `time` at which that was taken, in ns.

    Attributes:
        name: Its key under `sensors`, in a fault and in SAMPLES, and the name of its random stream.
        layouts: Those of its state and of its sample. A field of the state that is named like a key
            starts with that key's value, and a `sampler` is given `rate` and the random stream.
            The sample has `fresh`, which is true on the tick that it is sent.
        errors: The keys that are zero when it is ideal.
        ranges: The keys that are infinite when it is ideal.
        parts: Those that a fault can strike apart, each with its own entry in `faults`.
        is_optional: Whether a vehicle lacks it, unless its file lists it.
        is_scalar: Whether it reads one value, so that a drift has one rate and not three.
        measures_arrays: Whether `measure` also takes an array of samples, which spares a Batch
            a call for each vehicle.
    """

    present: bool = field("false leaves the vehicle without it", True)
    ideal: bool = field("true takes every error away, and keeps the rate and the mounting", False)
    rpy_deg: Vector = field("roll, pitch, yaw of its axes", (0.0, 0.0, 0.0), "deg", (-360, 360))

    name: ClassVar[str]
    layouts: ClassVar[tuple[Any, Any]]
    errors: ClassVar[tuple[str, ...]] = ()
    ranges: ClassVar[tuple[str, ...]] = ()
    parts: ClassVar[tuple[str, ...]] = ()
    is_optional: ClassVar[bool] = False
    is_scalar: ClassVar[bool] = False
    measures_arrays: ClassVar[bool] = False

    @classmethod
    def allows(cls, key: str, value: float) -> bool:
        """Whether that is the key's value in an ideal sensor, which may lie outside its limits."""
        return key in cls.errors if value == 0 else key in cls.ranges and value == np.inf

    def configure(self, state: Record, setup: Setup, /) -> None:  # noqa: B027
        """Fill in the constants that the keys have left blank. It has no random stream yet."""

    @staticmethod  # noqa: B027
    @kernel
    def start(state: Any, power_on: PowerOn, /) -> None:
        """The kernel that draws what is random at power-on, once the sampler has been seeded."""

    @staticmethod
    @abstractmethod
    def read(state: Record, truth: Truth, faults: Faults, sample: Record, /) -> bool:
        """The kernel, called on every tick. True if a sample is due, which a dropout withholds."""

    @abstractmethod
    def messages(self) -> list[Message]:
        """What it publishes for each sample."""

    @classmethod
    def possible_messages(cls) -> list[Message]:
        """Those on every topic that it can have, whatever its keys."""
        return cls().messages()

    @staticmethod
    @abstractmethod
    def measure(sample: Record) -> dict[str, Any]:
        """A copy of a sample, as its fields in `Measurements`."""

    @property
    def mounting(self) -> Quaternion:
        """The rotation from its frame's axes to the body's."""
        return from_roll_pitch_yaw(*map(math.radians, self.rpy_deg))

    @property
    def frame(self) -> str:
        """The frame of its messages: base_link, which needs no TF, while the two coincide."""
        is_apart = any(getattr(self, "position", ())) or self.mounting != IDENTITY
        return f"{self.name}_link" if is_apart else "base_link"
