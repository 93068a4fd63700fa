"""Turns each sensor's sample into observations of the error state."""

from quadsim_ros.estimation.kalman import (
    ACCEL_BIAS,
    ATTITUDE,
    FIELD_BIAS,
    GNSS_ERROR,
    POSITION,
    PRESSURE_ERROR,
    VELOCITY,
    observe,
    set_part,
    unit,
)
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Record, kernel
from quadsim_ros.maths.geodesy import to_local
from quadsim_ros.maths.quaternions import quaternion, to_body, to_world
from quadsim_ros.maths.vectors import add, cross, dot, scale, subtract, vector
from quadsim_ros.sensors.barometer import pressure_at


@kernel
def observe_direction(
    state: Record, measured: Vector, in_world: Vector, bias_at: int, variance: float
) -> None:
    """A known vector of the world, as the body sees it. `measured` is less the known bias."""
    orientation = quaternion(state["orientation"])
    residual = subtract(measured, to_body(orientation, in_world))
    for axis in range(3):
        slopes = observe(state, axis, dot(residual, unit(axis)), variance)["slopes"]
        set_part(slopes, ATTITUDE, cross(to_world(orientation, unit(axis)), in_world))
        slopes[bias_at + axis] = 1.0


@kernel
def observe_field(state: Record, model: Record, sample: Record) -> None:
    measured = subtract(vector(sample["field"]), vector(state["field_bias"]))
    variance = model["field_noise"] * model["field_noise"]
    observe_direction(state, measured, vector(model["field"]), FIELD_BIAS, variance)


@kernel
def observe_pressure(state: Record, model: Record, sample: Record) -> None:
    altitude = model["ground"] + state["position"][2]
    residual = sample["pressure"] - pressure_at(altitude) - state["pressure_error"]
    slopes = observe(state, 0, residual, model["pressure_noise"] * model["pressure_noise"])[
        "slopes"
    ]
    slopes[POSITION + 2] = pressure_at(altitude + 0.5) - pressure_at(altitude - 0.5)
    slopes[PRESSURE_ERROR] = 1.0


@kernel
def observe_position(state: Record, model: Record, fix: Record, then: Vector, age: float) -> None:
    """`then` is the estimate for the fix's own instant, `age` s ago."""
    predicted = add(then, vector(state["gnss_error"]))
    residual = subtract(to_local(model["plane"], vector(fix["geodetic"])), predicted)
    variance = model["gnss_noise"] * model["gnss_noise"]
    for axis in range(3):
        slopes = observe(state, axis, dot(residual, unit(axis)), variance)["slopes"]
        slopes[POSITION + axis] = slopes[GNSS_ERROR + axis] = 1.0
        slopes[VELOCITY + axis] = -age


@kernel
def observe_velocity(state: Record, model: Record, fix: Record, then: Vector, age: float) -> None:
    residual, orientation = (
        subtract(vector(fix["velocity"]), then),
        quaternion(state["orientation"]),
    )
    # What the specific force has added since, which a wrong attitude has turned.
    pushed = add(subtract(vector(state["velocity"]), then), (0.0, 0.0, model["gravity"] * age))
    variance = model["gnss_velocity_noise"] * model["gnss_velocity_noise"]
    for axis in range(3):
        slopes = observe(state, axis, dot(residual, unit(axis)), variance)["slopes"]
        slopes[VELOCITY + axis] = 1.0
        set_part(slopes, ATTITUDE, cross(unit(axis), pushed))
        set_part(slopes, ACCEL_BIAS, scale(to_body(orientation, unit(axis)), age))
