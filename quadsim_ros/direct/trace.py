"""The trace of `fly`: the motion, and the rest of each tick on first use."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.errors import InputError
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.angles import rotated
from quadsim_ros.simulation import result
from quadsim_ros.simulation.history import History
from quadsim_ros.simulation.hooks.now import Setpoint
from quadsim_ros.simulation.snapshots import State


class BatteryTrace(NamedTuple):
    """The pack at each tick: V at the terminals, A drawn, charge from 0 to 1, Wh given so far."""

    voltage: Floats
    current: Floats
    charge: Floats
    energy_wh: Floats


class ImuTrace(NamedTuple):
    """rad/s and m/s^2 in the IMU's axes, a row per tick; NaN where it sent nothing."""

    gyro: Floats
    accelerometer: Floats


class _OnlyMotionError(InputError, AttributeError):
    """To `hasattr` it says that there is no such attribute."""


@dataclass(frozen=True)
class Trace(result.Trace):
    """A flight, with a row for each tick.

    `time` is in s, the mission's `setpoint` in m in the world, and the other fields as in a State.
    """

    __slots__ = ("_history",)  # so that vars() and asdict() give the arrays alone

    def __reduce__(self) -> tuple[Any, ...]:
        return with_history, (result.Trace(**vars(self)), getattr(self, "_history", None))

    @property
    def commands(self) -> Floats:
        """The motor commands as given, before any delay: rad/s, or 0 to 1 where `is_throttle`."""
        return history_of(self)["commands"]

    @property
    def is_throttle(self) -> NDArray[np.bool_]:
        """Whether each tick's commands are throttles."""
        return history_of(self)["is_throttle"]

    @property
    def battery(self) -> BatteryTrace:
        """The pack. An ideal supply reads 0 V."""
        names = ("voltage", "current", "charge", "energy")
        voltage, current, charge, energy = (history_of(self)[f"battery.{name}"] for name in names)
        return BatteryTrace(voltage, current, charge, energy / 3600)

    @property
    def wind(self) -> Floats:
        """The wind at the vehicle, in m/s in the world."""
        return history_of(self)["wind"]

    @property
    def imu(self) -> ImuTrace:
        """What the IMU sent, with its noise and its faults."""
        return ImuTrace(*(history_of(self)[f"imu.{name}"] for name in ImuTrace._fields))

    @property
    def estimate(self) -> State | None:
        """Our estimator's or a firmware's, with the true `rotor_speeds`; None with neither."""
        history = history_of(self)
        if not history.has_estimate:
            return None
        names = ("position", "velocity_body", "orientation", "rates")
        position, velocity, orientation, rates = (history[f"estimate.{name}"] for name in names)
        return State(
            position, rotated(orientation, velocity), orientation, rates, self.rotor_speeds
        )

    @property
    def reference(self) -> Setpoint:
        """The whole setpoint, as `now.setpoint` had it."""
        others = (history_of(self)[f"setpoint.{name}"] for name in Setpoint._fields[1:])
        return Setpoint(self.setpoint, *others)


def with_history(motion: result.Trace, history: History | None) -> Trace:
    """The same arrays, with the rest of their flight."""
    trace = Trace(**vars(motion))
    object.__setattr__(trace, "_history", history)
    return trace


def has_history(trace: Trace) -> bool:
    """False of one that was made by hand, or by `dataclasses.replace`."""
    return getattr(trace, "_history", None) is not None


def history_of(trace: Trace) -> History:
    """All that is known of a trace's flight besides its motion."""
    if not has_history(trace):
        raise _OnlyMotionError("this trace has only the motion, since it did not come from fly()")
    history: History = object.__getattribute__(trace, "_history")
    return history
