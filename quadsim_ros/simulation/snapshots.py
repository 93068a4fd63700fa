"""Copies of a plant's state, as users are given them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quadsim_ros.kernel import Floats


@dataclass(frozen=True)
class State:
    """A vehicle's motion. In a Batch each array has a row per vehicle.

    `position` is in m (east, north, up), `velocity` in m/s in the world, and `orientation` is
    x, y, z, w from body to world. `body_rates` (forward, left, up) and `rotor_speeds` are in rad/s.
    """

    position: Floats
    velocity: Floats
    orientation: Floats
    body_rates: Floats
    rotor_speeds: Floats


@dataclass(frozen=True)
class PowerState:
    """The pack, and the ESC of each rotor.

    `voltage` is in V at the terminals (0 for an ideal supply), `current` in A drawn, `charge` from
    0 to 1, `energy_wh` what the terminals have given so far, and `esc_currents` in A.
    """

    voltage: float
    current: float
    charge: float
    energy_wh: float
    esc_currents: Floats
    esc_temperatures_c: Floats


def state_of(states: Any, rotor_count: int) -> State:
    """From one STATE record, or an array of them."""
    body, speeds = states["body"], states["rotors"]["speed"][..., :rotor_count].copy()
    position, velocity = body["position"].copy(), body["velocity"].copy()
    return State(position, velocity, body["orientation"].copy(), body["rates"].copy(), speeds)


def power_of(states: Any, rotor_count: int) -> list[Floats]:
    """The fields of a PowerState, from one STATE record or an array of them."""
    battery, escs = states["battery"], states["escs"][..., :rotor_count]
    pack = battery["voltage"], battery["current"], battery["charge"], battery["energy"] / 3600
    return [np.array(each) for each in (*pack, escs["current"], escs["temperature_c"])]
