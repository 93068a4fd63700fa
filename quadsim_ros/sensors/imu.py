"""The gyro and the accelerometer, where they are mounted, with their errors."""

import math
from typing import Annotated, NamedTuple, TypeAlias

from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel, layout
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    Quaternion,
    compose,
    from_roll_pitch_yaw,
    quaternion,
    store_quaternion,
    to_body,
)
from quadsim_ros.maths.randomness import STREAM, seed_stream, uniform
from quadsim_ros.maths.vectors import (
    VECTOR,
    ZERO,
    add,
    add_scaled,
    clamp,
    cross,
    scale,
    store,
    subtract,
    vector,
)
from quadsim_ros.physics.forces import body_wrench
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import motion_of
from quadsim_ros.physics.sensor_faults import ACCELEROMETER, DROPOUT, GYRO, drift_of, is_frozen
from quadsim_ros.physics.state import PER_ROTOR
from quadsim_ros.sensors.sampling import vector_noise
from quadsim_ros.specs.sensors import Imu

_STANDARD_GRAVITY = 9.80665  # the g of datasheets, whatever the world's

_TRIAD = layout(stream=STREAM, density="f8", walk="f8", vibration="f8", limit="f8", bias=VECTOR)
IMU = layout(
    position=VECTOR,
    mounting=QUATERNION,
    gyro=_TRIAD,
    accelerometer=_TRIAD,
    hover_speed="f8",
    imbalance_angles=PER_ROTOR,
    last_rates=VECTOR,
)
IMU_SAMPLE = layout(
    fresh="?",
    orientation=QUATERNION,
    rates=VECTOR,
    specific_force=VECTOR,
    rate_variance="f8",
    force_variance="f8",
)
ImuSample: TypeAlias = Annotated[Record, IMU_SAMPLE]


class TriadErrors(NamedTuple):
    """In SI units."""

    density: float
    bias: float
    walk: float
    vibration: float
    limit: float


def gyro_errors(imu: Imu) -> TriadErrors:
    errors = (imu.gyro_noise_dps_rthz, imu.gyro_bias_dps, imu.gyro_walk_dps_rts)
    return TriadErrors(*map(math.radians, (*errors, imu.gyro_vibration_dps, imu.gyro_range_dps)))


def accelerometer_errors(imu: Imu) -> TriadErrors:
    errors = (imu.accel_noise_ug_rthz / 1e6, imu.accel_bias_mg / 1e3, imu.accel_walk_mg_rts / 1e3)
    in_g = (*errors, imu.accel_vibration_g, imu.accel_range_g)
    return TriadErrors(*(value * _STANDARD_GRAVITY for value in in_g))


def mounting_of(imu: Imu) -> Quaternion:
    return from_roll_pitch_yaw(*map(math.radians, imu.rpy_deg))


def configure_imu(imu: Record, spec: Imu, hover_speed: float, seed: int) -> None:
    imu["position"], imu["mounting"] = spec.position, mounting_of(spec)
    imu["hover_speed"] = hover_speed
    stream = imu["gyro"]["stream"]
    seed_stream(stream, seed, "imbalance")
    imu["imbalance_angles"] = [math.tau * uniform(stream) for _ in imu["imbalance_angles"]]
    for name, errors in ("gyro", gyro_errors(spec)), ("accelerometer", accelerometer_errors(spec)):
        triad = imu[name]
        seed_stream(triad["stream"], seed, name)
        for field, value in errors._asdict().items():
            triad[field] = vector_noise(triad["stream"], value) if field == "bias" else value


@kernel
def lever_acceleration(rates: Vector, last_rates: Vector, span: float, lever: Vector) -> Vector:
    """What a point off the centre feels besides. The change of rate is the tick's mean."""
    tangential = cross(scale(subtract(rates, last_rates), 1.0 / span), lever)
    return add(tangential, cross(rates, cross(rates, lever)))


@kernel
def _specific_force(plant: Plant) -> Vector:
    body, contact = plant.model["body"], plant.state["contact"]
    motion = motion_of(plant.state["body"])
    if contact["rested_all_tick"]:
        return to_body(motion.orientation, (0.0, 0.0, body["gravity"]))
    # Contact is averaged over the tick, so that even an impact integrates to the truth.
    contact_part = to_body(motion.orientation, vector(contact["velocity_change"]))
    free_part = scale(body_wrench(plant, motion, 0).force, 1.0 / body["mass"])
    return add_scaled(free_part, contact_part, 1.0 / plant.state["last_span"])


@kernel
def _shaking(imu: Record, plant: Plant, span: float) -> tuple[Vector, float]:
    """The rotors' imbalance at unit amplitude in hover, and its variance per axis.

    Each is a tone at the rotor's speed, averaged over the tick as an IMU's own filter would.
    """
    total, variance = ZERO, 0.0
    if imu["gyro"]["vibration"] + imu["accelerometer"]["vibration"] == 0.0:
        return total, variance
    for index in range(plant.model["rotor_count"]):
        rotor, handedness = plant.state["rotors"][index], plant.model["rotors"][index]["handedness"]
        half_turn, share = 0.5 * rotor["speed"] * span, rotor["speed"] / imu["hover_speed"]
        if half_turn > 0.0:
            amplitude = share * share * math.sin(half_turn) / half_turn
            angle = rotor["angle"] + imu["imbalance_angles"][index] - half_turn
            cosine, sine = math.cos(angle), math.sin(angle)
            # The arm also flaps, which carries the tone into z.
            tone = (cosine, handedness * sine, (cosine + sine) * math.sqrt(0.5))
            total = add_scaled(total, tone, amplitude)
            variance += 0.5 * amplitude * amplitude
    return total, variance


@kernel
def _measured(triad: Record, true: Vector, shaking: Vector, span: float) -> Vector:
    stream, root, limit = triad["stream"], math.sqrt(span), triad["limit"]
    bias = add(vector(triad["bias"]), vector_noise(stream, triad["walk"] * root))
    store(triad["bias"], bias)
    error = add(bias, vector_noise(stream, triad["density"] / root))
    x, y, z = add_scaled(add(true, error), shaking, triad["vibration"])
    return clamp(x, -limit, limit), clamp(y, -limit, limit), clamp(z, -limit, limit)


@kernel
def _variance(triad: Record, shaking_variance: float, span: float) -> float:
    white = triad["density"] * triad["density"] / span
    return float(white + triad["vibration"] * triad["vibration"] * shaking_variance)


@kernel
def read_imu(imu: Record, plant: Plant, span: float, sample: ImuSample) -> None:
    time, faults, mounting = plant.state["time"], plant.state["faults"], quaternion(imu["mounting"])
    _, _, orientation, rates = motion_of(plant.state["body"])
    last_rates = vector(imu["last_rates"]) if time > 0 else rates
    store(imu["last_rates"], rates)
    lever = lever_acceleration(rates, last_rates, span, vector(imu["position"]))
    force = to_body(mounting, add(_specific_force(plant), lever))
    shaking, variance = _shaking(imu, plant, span)
    shaking = to_body(mounting, shaking)

    turning = add(to_body(mounting, rates), drift_of(faults[GYRO], time))
    turning = _measured(imu["gyro"], turning, shaking, span)
    force = add(force, drift_of(faults[ACCELEROMETER], time))
    force = _measured(imu["accelerometer"], force, shaking, span)
    if not is_frozen(faults[GYRO], time):
        store(sample["rates"], turning)
        store_quaternion(sample["orientation"], compose(orientation, mounting))
    if not is_frozen(faults[ACCELEROMETER], time):
        store(sample["specific_force"], force)
    sample["rate_variance"] = _variance(imu["gyro"], variance, span)
    sample["force_variance"] = _variance(imu["accelerometer"], variance, span)
    sample["fresh"] = DROPOUT not in (faults[GYRO]["mode"], faults[ACCELEROMETER]["mode"])
