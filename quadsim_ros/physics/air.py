"""What the air does to the body, and the ground to the rotors' thrust."""

import math

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import quaternion, to_body
from quadsim_ros.maths.vectors import UP, VECTOR, dot, norm, per_axis, scale, vector
from quadsim_ros.physics.rigid_body import Wrench
from quadsim_ros.physics.rotors import static_thrust
from quadsim_ros.specs.vehicle import Aerodynamics

AIR = layout(
    density="f8",
    density_ratio="f8",  # to standard air
    temperature_c="f8",
    drag_area=VECTOR,
    angular_damping=VECTOR,
    kd="f8",
    kz="f8",
    kh="f8",
    ki="f8",
    kw="f8",
    kf_growth="f8",
    per_kf_speed="f8",
    ground_effect="?",
)


def configure_air(air: Record, spec: Aerodynamics | None) -> None:
    if spec:
        for name, value in vars(spec).items():
            if name != "kf_speed":
                air[name] = value
        air["per_kf_speed"] = 1.0 / spec.kf_speed if spec.kf_growth else 0.0


@kernel
def body_drag(air: Record, airspeed: Vector, rates: Vector) -> Wrench:
    pressure = 0.5 * air["density"] * norm(airspeed)
    force = scale(per_axis(vector(air["drag_area"]), airspeed), -pressure)
    return force, scale(per_axis(vector(air["angular_damping"]), rates), -air["density_ratio"])


@kernel
def feel_ground(plant: Record) -> None:
    """Cheeseman and Bennett's gain, bounded at 4/3, and fading with tilt and with airspeed."""
    air, body, wind = plant["air"], plant["body"], plant["wind"]["velocity"]
    if not air["ground_effect"]:
        return
    up = to_body(quaternion(body["orientation"]), UP)
    east, north = body["velocity"][0] - wind[0], body["velocity"][1] - wind[1]
    for index in range(plant["rotor_count"]):
        rotor = plant["rotors"][index]
        radius = rotor["radius"]
        height = max(body["position"][2] + dot(up, vector(rotor["position"])), 0.5 * radius)
        mass_flow = 2.0 * air["density"] * math.pi * radius * radius
        thrust = static_thrust(rotor, rotor["speed"])  # the induced speed squared, times mass_flow
        wake_share = thrust / (thrust + mass_flow * (east * east + north * north + 1e-12))
        facing = max(dot(up, vector(rotor["axis"])), 0.0)
        reach = 16.0 * height * height
        rotor["ground_gain"] = reach / (reach - radius * radius * wake_share * facing)
