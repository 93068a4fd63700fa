"""Turns samples of the magnetometer, the barometer and GNSS into observations of the errors."""

from quadsim_ros.estimation import kalman
from quadsim_ros.estimation.kalman import FilterState, observe, set_part, unit
from quadsim_ros.estimation.model import FilterModel
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import kernel
from quadsim_ros.maths.geodesy import to_local
from quadsim_ros.maths.quaternions import quaternion, to_body, to_world
from quadsim_ros.maths.vectors import add, cross, dot, scale, subtract, vector
from quadsim_ros.sensors.barometer import BarometerSample, pressure_at
from quadsim_ros.sensors.gnss import GnssSample
from quadsim_ros.sensors.magnetometer import MagnetometerSample

_REST, _NO_TURN = 0.01, 0.002  # m/s, rad/s


@kernel
def observe_direction(
    state: FilterState, measured: Vector, in_world: Vector, bias_at: int, variance: float
) -> None:
    """Observe a known world vector in the body frame. `measured` is less the estimated bias."""
    orientation = quaternion(state["orientation"])
    residual = subtract(measured, to_body(orientation, in_world))
    for axis in range(3):
        slopes = observe(state, axis, dot(residual, unit(axis)), variance)["slopes"]
        set_part(slopes, kalman.ATTITUDE, cross(to_world(orientation, unit(axis)), in_world))
        slopes[bias_at + axis] = 1.0


@kernel
def field_in_body(model: FilterModel, sample: MagnetometerSample) -> Vector:
    """A magnetometer sample, turned from its mounting into the body frame."""
    return to_world(quaternion(model["magnetometer_mounting"]), vector(sample["field"]))


@kernel
def observe_field(state: FilterState, model: FilterModel, sample: MagnetometerSample) -> None:
    """Observe a magnetometer sample's three axes."""
    measured = subtract(field_in_body(model, sample), vector(state["field_bias"]))
    variance = model["field_noise"] * model["field_noise"]
    observe_direction(state, measured, vector(model["field"]), kalman.FIELD_BIAS, variance)


@kernel
def observe_pressure(state: FilterState, model: FilterModel, sample: BarometerSample) -> None:
    """Observe a barometer sample, as one number."""
    altitude = model["ground"] + state["position"][2]
    residual = sample["pressure"] - pressure_at(altitude) - state["pressure_error"]
    variance = model["pressure_noise"] * model["pressure_noise"]
    slopes = observe(state, 0, residual, variance)["slopes"]
    slopes[kalman.POSITION + 2] = pressure_at(altitude + 0.5) - pressure_at(altitude - 0.5)
    slopes[kalman.PRESSURE_ERROR] = 1.0


@kernel
def observe_position(
    state: FilterState, model: FilterModel, fix: GnssSample, then: Vector, age: float
) -> None:
    """Observe a fix's position. `then` is the estimate for its instant, `age` s ago."""
    predicted = add(then, vector(state["gnss_error"]))
    residual = subtract(to_local(model["plane"], vector(fix["geodetic"])), predicted)
    variance = model["gnss_noise"] * model["gnss_noise"]
    for axis in range(3):
        slopes = observe(state, axis, dot(residual, unit(axis)), variance)["slopes"]
        slopes[kalman.POSITION + axis] = slopes[kalman.GNSS_ERROR + axis] = 1.0
        slopes[kalman.VELOCITY + axis] = -age


@kernel
def observe_velocity(
    state: FilterState, model: FilterModel, fix: GnssSample, then: Vector, age: float
) -> None:
    """Observe a fix's velocity. `then` is the estimate for its instant, `age` s ago."""
    residual = subtract(vector(fix["velocity"]), then)
    orientation = quaternion(state["orientation"])
    # What the specific force has added since, which a wrong attitude has turned.
    pushed = add(subtract(vector(state["velocity"]), then), (0.0, 0.0, model["gravity"] * age))
    variance = model["gnss_velocity_noise"] * model["gnss_velocity_noise"]
    for axis in range(3):
        slopes = observe(state, axis, dot(residual, unit(axis)), variance)["slopes"]
        slopes[kalman.VELOCITY + axis] = 1.0
        set_part(slopes, kalman.ATTITUDE, cross(unit(axis), pushed))
        set_part(slopes, kalman.ACCEL_BIAS, scale(to_body(orientation, unit(axis)), age))


@kernel
def observe_rest(state: FilterState) -> None:
    """Observe that the vehicle does not move."""
    for axis in range(3):
        slopes = observe(state, axis, -state["velocity"][axis], _REST * _REST)["slopes"]
        slopes[kalman.VELOCITY + axis] = 1.0


@kernel
def observe_no_turn(state: FilterState, rates: Vector, variance: float) -> None:
    """Observe that the gyro's `rates` are all bias, which is all that holds a heading at rest."""
    residual = subtract(rates, vector(state["gyro_bias"]))
    for axis in range(3):
        slopes = observe(state, axis, dot(residual, unit(axis)), variance + _NO_TURN**2)["slopes"]
        slopes[kalman.GYRO_BIAS + axis] = 1.0
