"""The true state, in the form that the messages carry it."""

from typing import Any

from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    quaternion,
    store_quaternion,
    to_body,
    to_world,
)
from quadsim_ros.maths.vectors import VECTOR, store, vector
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import motion_of
from quadsim_ros.physics.rotors import static_thrust
from quadsim_ros.physics.state import PER_ROTOR
from quadsim_ros.sensors.power import BATTERY_READING

ODOMETRY = layout(
    position=VECTOR,
    orientation=QUATERNION,
    velocity_body=VECTOR,
    rates=VECTOR,
    horizontal_variance="f8",  # these two are zero but in an estimate
    velocity_variance="f8",
)
ROTOR_READINGS = layout(angles=PER_ROTOR, speeds=PER_ROTOR, torques=PER_ROTOR)
# What the controller and the mission hear of the vehicle.
FEEDBACK = layout(odometry=ODOMETRY, rotors=ROTOR_READINGS, battery=BATTERY_READING)


@kernel
def read_odometry(plant: Plant, odometry: Record) -> None:
    position, velocity, orientation, rates = motion_of(plant.state["body"])
    store(odometry["position"], position)
    store_quaternion(odometry["orientation"], orientation)
    store(odometry["velocity_body"], to_body(orientation, velocity))
    store(odometry["rates"], rates)


@kernel
def climb_rate(odometry: Record) -> float:
    return to_world(quaternion(odometry["orientation"]), vector(odometry["velocity_body"]))[2]


@kernel
def read_variances(pose_covariance: Any, twist_covariance: Any, odometry: Record) -> None:
    odometry["horizontal_variance"] = pose_covariance[0] + pose_covariance[7]
    linear = twist_covariance[0] + twist_covariance[7] + twist_covariance[14]
    odometry["velocity_variance"] = max(linear, 0.0)


@kernel
def _shaft_torque(plant: Plant, index: int) -> float:
    """Shaft power over speed. An ideal drive has no power, so there it is the yaw torque."""
    rotor = plant.state["rotors"][index]
    if not plant.model["drive"]["modelled"]:
        return float(plant.model["rotors"][index]["km"] * static_thrust(rotor, rotor["speed"]))
    power = plant.state["escs"][index]["shaft_power"]
    return float(power / rotor["speed"]) if rotor["speed"] > 0.0 else 0.0


@kernel
def read_rotors(plant: Plant, state: Record) -> None:
    for index in range(plant.model["rotor_count"]):
        rotor = plant.state["rotors"][index]
        state["angles"][index] = rotor["angle"]
        state["speeds"][index] = rotor["speed"]
        state["torques"][index] = _shaft_torque(plant, index)
