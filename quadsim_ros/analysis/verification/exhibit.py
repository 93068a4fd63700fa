"""What a scenario has to show: a flight that it checked, and the plots that explain it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros.analysis.verification.recording import Recording
from quadsim_ros.kernel import Floats


@dataclass(frozen=True)
class Chart:
    """One plot against time in s: the model's curves, with their commands and the theory."""

    title: str
    time: Floats
    measured: Mapping[str, Floats]
    commanded: Sequence[Floats] = ()  # in the order of `measured`
    theory: Mapping[str, Floats | float] = field(default_factory=dict)


@dataclass(frozen=True)
class Exhibit:
    """One flight of a scenario, with the charts that a lesson shows beside it."""

    name: str
    flight: Recording
    charts: Sequence[Chart]
    beside: Mapping[str, Recording] = field(default_factory=dict)  # flights to watch with it


def named(names: Sequence[str], columns: Floats) -> dict[str, Floats]:
    """The columns of a table, by these names."""
    return dict(zip(names, columns.T, strict=True))


def speeds_chart(flight: Recording, rotors: Sequence[int] = (0, 1, 2, 3)) -> Chart:
    """The chart of these rotors' speeds, with their commands."""
    speeds = {f"{rotor}": flight.rotor_speeds[:, rotor] for rotor in rotors}
    if len(rotors) == 1:
        speeds = {"each rotor": speeds.popitem()[1]}
    commands = [flight.commands[:, rotor] for rotor in rotors]
    return Chart("Rotor speed, rad/s", flight.time, speeds, commands)


def attitude_chart(flight: Recording) -> Chart:
    """The chart of roll, pitch and yaw in degrees, unwrapped."""
    angles = np.unwrap(Rotation.from_quat(flight.orientation).as_euler("xyz"), axis=0)
    degrees = named(("roll", "pitch", "yaw"), np.degrees(angles))
    return Chart("Attitude, degrees", flight.time, degrees)


def position_chart(flight: Recording) -> Chart:
    """The chart of x, y and z."""
    return Chart("Position, m", flight.time, named("xyz", flight.position))
