"""The truth that the simulator reports about one instant."""

import numpy as np

from quadsim_ros.kernel import Record, Records, entry, layout
from quadsim_ros.maths.vectors import VECTOR, add, cross, dot, store, vector
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import motion_of
from quadsim_ros.physics.rotors import PER_ROTOR, hub_force
from quadsim_ros.physics.stepping import airspeed_of, body_wrench
from quadsim_ros.sensors.power import BATTERY_STATE, read_battery
from quadsim_ros.sensors.truth import ODOMETRY, ROTOR_STATE, read_odometry, read_rotors

READINGS = layout(
    odometry=ODOMETRY,
    rotors=ROTOR_STATE,
    battery=BATTERY_STATE,
    force=VECTOR,
    torque=VECTOR,
    thrusts=PER_ROTOR,
)


@entry
def _read(plants: Records, all_readings: Records) -> None:
    plant, readings = plants[0], all_readings[0]
    motion = motion_of(plant["body"])
    force, torque = body_wrench(plant, motion, 0)
    store(readings["force"], force)
    store(readings["torque"], torque)
    for index in range(plant["rotor_count"]):
        rotor = plant["rotors"][index]
        airspeed = add(airspeed_of(plant, motion), cross(motion[3], vector(rotor["position"])))
        push = hub_force(rotor, plant["air"], rotor["speed"], airspeed)
        readings["thrusts"][index] = dot(push, vector(rotor["axis"]))
    read_odometry(plant, readings["odometry"])
    read_rotors(plant, readings["rotors"])
    read_battery(plant, readings["battery"])


class TruthReader:
    def __init__(self) -> None:
        self._records = np.zeros(1, READINGS)
        self._record: Record = self._records[0]

    def read(self, plant: Plant) -> Record:
        """One READINGS record, which the next call overwrites."""
        _read(plant.records, self._records)
        return self._record
