"""The truth that the simulator reports about one instant."""

from quadsim_ros.kernel import Records, fixed_entry, layout
from quadsim_ros.maths.vectors import VECTOR, add, cross, dot, store, vector
from quadsim_ros.physics.air import airspeed_of
from quadsim_ros.physics.forces import body_wrench
from quadsim_ros.physics.plant import Plants, plant_of
from quadsim_ros.physics.rigid_body import motion_of
from quadsim_ros.physics.rotors import hub_force
from quadsim_ros.physics.state import PER_ROTOR
from quadsim_ros.sensors.power import BATTERY_READING, read_battery
from quadsim_ros.sensors.truth import ODOMETRY, ROTOR_READINGS, read_odometry, read_rotors

READINGS = layout(
    odometry=ODOMETRY,
    rotors=ROTOR_READINGS,
    battery=BATTERY_READING,
    force=VECTOR,
    torque=VECTOR,
    thrusts=PER_ROTOR,
)


@fixed_entry
def read_truth(plants: Plants, slot: int, all_readings: Records) -> None:
    """Fill one READINGS record from the vehicle in a slot."""
    plant, readings = plant_of(plants, slot), all_readings[0]
    motion, aero, air = (
        motion_of(plant.state["body"]),
        plant.model["aerodynamics"],
        plant.state["air"],
    )
    force, torque = body_wrench(plant, motion, 0)
    store(readings["force"], force)
    store(readings["torque"], torque)
    for index in range(plant.model["rotor_count"]):
        model, rotor = plant.model["rotors"][index], plant.state["rotors"][index]
        airspeed = add(airspeed_of(plant, motion), cross(motion.rates, vector(model["position"])))
        push = hub_force(model, rotor, aero, air, rotor["speed"], airspeed)
        readings["thrusts"][index] = dot(push, vector(model["axis"]))
    read_odometry(plant, readings["odometry"])
    read_rotors(plant, readings["rotors"])
    read_battery(plant, readings["battery"])
