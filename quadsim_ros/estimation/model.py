"""What the filter believes of its sensors and its place: the vehicle file, never the overrides."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

from quadsim_ros.formats.schema import Vector, field
from quadsim_ros.kernel import Record, layout
from quadsim_ros.maths.geodesy import TANGENT_PLANE, configure_plane
from quadsim_ros.maths.quaternions import QUATERNION, Quaternion
from quadsim_ros.maths.vectors import VECTOR, scale
from quadsim_ros.sensors.barometer import Barometer
from quadsim_ros.sensors.gnss import Gnss
from quadsim_ros.sensors.imu import Imu
from quadsim_ros.sensors.magnetometer import MICROTESLA, Magnetometer
from quadsim_ros.specs.sensors import Sensors
from quadsim_ros.specs.world import Origin

_TRIAD = layout(density="f8", bias="f8", walk="f8", limit="f8")
MODEL = layout(
    gravity="f8",
    imu_position=VECTOR,
    imu_mounting=QUATERNION,
    gyro=_TRIAD,
    accelerometer=_TRIAD,
    field=VECTOR,
    magnetometer_mounting=QUATERNION,
    field_noise="f8",
    field_bias="f8",
    ground="f8",
    pressure_noise="f8",
    pressure_wander="f8",
    pressure_memory="f8",
    plane=TANGENT_PLANE,
    gnss_noise="f8",
    gnss_velocity_noise="f8",
    gnss_wander=VECTOR,
    gnss_memory="f8",
)
TriadModel: TypeAlias = Annotated[Record, _TRIAD]
FilterModel: TypeAlias = Annotated[Record, MODEL]


@dataclass(frozen=True, kw_only=True)
class Site:
    """All that an autopilot is told before a flight: the place, and where in it the start is."""

    gravity: float = field("m/s^2")
    origin: Origin = field("of the world frame")
    magnetic_field_ut: Vector = field("east, north, up")
    position: Vector = field("of the start")
    velocity: Vector = field("at the start")
    orientation: Quaternion = field("at the start; used only if the sensors cannot show it")
    at_rest: bool = field("on the ground, with no rotor to shake the accelerometer")


def configure_model(model: FilterModel, sensors: Sensors, site: Site) -> None:
    """Fill a blank MODEL. Even an ideal sensor gets a little noise, for the filter's shortcuts."""
    imu, magnetometer = sensors.effective(Imu), sensors.effective(Magnetometer)
    barometer, gnss = sensors.effective(Barometer), sensors.effective(Gnss)
    model["gravity"], model["ground"] = site.gravity, site.origin.altitude
    model["imu_position"], model["imu_mounting"] = imu.position, imu.mounting
    for name, errors, least in (
        ("gyro", imu.gyro_errors, 5e-5),
        ("accelerometer", imu.accelerometer_errors, 5e-4),
    ):
        model[name] = (max(errors.density, least), errors.bias, errors.walk, errors.limit)
    model["field"] = scale(site.magnetic_field_ut, MICROTESLA)
    model["magnetometer_mounting"] = magnetometer.mounting
    model["field_noise"] = max(magnetometer.noise_ut, 0.1) * MICROTESLA
    model["field_bias"] = magnetometer.bias_ut * MICROTESLA
    model["pressure_noise"], model["pressure_wander"] = max(barometer.noise, 0.3), barometer.wander
    model["pressure_memory"] = barometer.correlation_time
    configure_plane(model["plane"], site.origin.geodetic)
    model["gnss_noise"] = max(gnss.noise, 0.01)
    model["gnss_velocity_noise"] = max(gnss.velocity_noise, 0.02)
    model["gnss_wander"], model["gnss_memory"] = gnss.wander, gnss.correlation_time
