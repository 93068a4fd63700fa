"""Puts a blank plant at its start: on the ground or in the air, in its wind, with its charge."""

from dataclasses import dataclass

import numpy as np

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, Records, kernel, layout
from quadsim_ros.maths.quaternions import IDENTITY, QUATERNION, Quaternion, quaternion
from quadsim_ros.maths.randomness import STREAM, stream_words
from quadsim_ros.maths.vectors import VECTOR, ZERO, vector
from quadsim_ros.physics.battery import open_circuit_voltage
from quadsim_ros.physics.conditions import apply_change
from quadsim_ros.physics.geometry.envelope import find_touches
from quadsim_ros.physics.rigid_body import store_motion
from quadsim_ros.physics.stepping import Tables, sense_surroundings
from quadsim_ros.physics.wind import start_wind

START = layout(
    position=VECTOR,
    velocity=VECTOR,
    orientation=QUATERNION,
    body_rates=VECTOR,
    rotor_speed="f8",
    charge="f8",
    gusts=STREAM,
    turbulence=STREAM,
)

_TOUCHING = 1e-9  # m


@dataclass(frozen=True, kw_only=True)
class Start:
    position: Vector = ZERO
    velocity: Vector = ZERO
    orientation: Quaternion = IDENTITY
    body_rates: Vector = ZERO
    rotor_speed: float = 0.0
    charge: float = 1.0
    seed: int = 0

    def record(self) -> Record:
        starts = np.zeros(1, START)
        for name, value in vars(self).items():
            if name != "seed":
                starts[name] = value
        seed_starts(starts, [self.seed])
        start: Record = starts[0]
        return start


def seed_starts(starts: Records, seeds: list[int]) -> None:
    for source in ("gusts", "turbulence"):
        words = np.reshape([stream_words(seed, source) for seed in seeds], (-1, 2, 3))
        starts[source]["first"], starts[source]["second"] = words[:, 0], words[:, 1]


@kernel
def _place(plant: Record, start: Record, shapes: Records) -> bool:
    """Raise the vehicle onto the surface that it was put at."""
    body, contact, collider = plant["body"], plant["contact"], plant["collider"]
    envelope, touches = collider["envelope"], collider["touches"]
    position, velocity = vector(start["position"]), vector(start["velocity"])
    rates, depth = vector(start["body_rates"]), 0.0
    store_motion(body, (position, velocity, quaternion(start["orientation"]), rates))
    for _ in range(50):
        find_touches(envelope, body, shapes, _TOUCHING, touches)
        depth = 0.0
        for index in range(touches["count"]):
            depth = max(depth, -touches["items"][index]["gap"])
        if depth < _TOUCHING:
            break
        body["position"][2] += depth
    contact["supported"] = touches["count"] > 0 or body["position"][2] == 0
    contact["touching"] = contact["supported"]
    contact["resting"] = contact["supported"] and velocity == ZERO and rates == ZERO
    contact["rested_all_tick"] = contact["resting"]
    contact["last_touch"] = 0 if contact["supported"] else -NANOSECONDS
    return bool(depth <= 1e-4 and body["position"][2] - position[2] <= 1.5 * envelope["reach"])


@kernel
def start_plant(plant: Record, start: Record, air: Record, tables: Tables) -> bool:
    """From a START, and a CHANGE that sets every condition. False if it is inside an obstacle."""
    battery = plant["battery"]
    battery["charge"] = 1.0
    if plant["drive"]["modelled"]:
        battery["charge"] = start["charge"]
        battery["voltage"] = open_circuit_voltage(battery)
    for index in range(plant["rotor_count"]):
        rotor = plant["rotors"][index]
        rotor["speed"] = rotor["target"] = min(start["rotor_speed"], rotor["top_speed"])
    is_clear = _place(plant, start, tables[1])
    start_wind(plant["wind"], start["gusts"], start["turbulence"])
    apply_change(plant, air)
    sense_surroundings(plant, tables[2])
    for index in range(plant["rotor_count"]):
        plant["escs"][index]["temperature_c"] = plant["air"]["temperature_c"]
    return is_clear
