"""What a scenario has to show: a flight that it checked, and the plots that explain it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros.analysis.verification.recording import Recording
from quadsim_ros.kernel import Floats


@dataclass(frozen=True)
class Chart:
    title: str
    time: Floats
    measured: Mapping[str, Floats]
    commanded: Sequence[Floats] = ()  # in the order of `measured`
    theory: Mapping[str, Floats | float] = field(default_factory=dict)


@dataclass(frozen=True)
class Exhibit:
    name: str
    flight: Recording
    charts: Sequence[Chart]
    beside: Mapping[str, Recording] = field(default_factory=dict)  # flights to watch with it


def named(names: Sequence[str], columns: Floats) -> dict[str, Floats]:
    return dict(zip(names, columns.T, strict=True))


def speeds_chart(flight: Recording, rotors: Sequence[int] = (0, 1, 2, 3)) -> Chart:
    speeds = {f"{rotor}": flight.rotor_speeds[:, rotor] for rotor in rotors}
    if len(rotors) == 1:
        speeds = {"each rotor": speeds.popitem()[1]}
    commands = [flight.commands[:, rotor] for rotor in rotors]
    return Chart("Rotor speed, rad/s", flight.time, speeds, commands)


def attitude_chart(flight: Recording) -> Chart:
    angles = np.unwrap(Rotation.from_quat(flight.orientation).as_euler("xyz"), axis=0)
    degrees = named(("roll", "pitch", "yaw"), np.degrees(angles))
    return Chart("Attitude, degrees", flight.time, degrees)


def position_chart(flight: Recording) -> Chart:
    return Chart("Position, m", flight.time, named("xyz", flight.position))
