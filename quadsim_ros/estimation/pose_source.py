"""A source of poses: motion capture, visual odometry, or the user's odometry."""

import math
from dataclasses import replace
from typing import Annotated, TypeAlias

from quadsim_ros.estimation.health import HEALTH, configure_health
from quadsim_ros.events import WARNING, event_code
from quadsim_ros.kernel import Record, Records, layout
from quadsim_ros.maths.quaternions import IDENTITY, QUATERNION
from quadsim_ros.maths.vectors import VECTOR
from quadsim_ros.sensors.mocap import Mocap
from quadsim_ros.sensors.vio import Vio
from quadsim_ros.specs.sensors import Kind, Sensors
from quadsim_ros.specs.settings import ExternalSettings

VIO, EXTERNAL, MOCAP = range(3)  # the first two drift, and are also the indices of their frames
SOURCE_COUNT = 3
UNMEASURED = 1e12  # the variance of what a sample does not hold
HEADING, POSITION, TILT, VELOCITY = range(4)  # the parts of a sample, which are gated apart

POSE_SAMPLE = layout(
    fresh="?",
    time="i8",
    position=VECTOR,
    orientation=QUATERNION,
    velocity=VECTOR,  # in the sensor's axes
    position_variance=VECTOR,
    attitude_variance=VECTOR,  # about the axes of the pose's frame
    velocity_variance=VECTOR,
    lever=VECTOR,  # these two are the sensor's pose in the body frame
    mounting=QUATERNION,
)
POSE_SOURCE = layout(
    sample=POSE_SAMPLE,
    health=HEALTH,
    drift="f8",  # m and rad, by the root of the distance
    yaw_drift="f8",
    drifts_alone="?",  # or else it is taken to drift only beside another source of position
    noise_scales=("f8", (4,)),  # of each part's variances
    levelling=QUATERNION,  # turns a frame that is not upright
    last_time="i8",  # when its last sample came
    last_place=VECTOR,  # these two are of its last pose
    last_distance="f8",
    has_heading="?",  # its frame's, from a sample with an orientation
    is_stuck="?",
    rejected="i8",  # samples in a row
    offset=VECTOR,  # of one of them from the estimate, and when that was
    offset_time="i8",
    jump_event="i8",
    next_jump_event="i8",
)
PoseSample: TypeAlias = Annotated[Record, POSE_SAMPLE]
PoseSource: TypeAlias = Annotated[Record, POSE_SOURCE]
PoseSources: TypeAlias = Annotated[Records, POSE_SOURCE]

# Even an ideal sensor gets a little noise, for the filter's shortcuts.
_LEAST_NOISE, _LEAST_ATTITUDE_NOISE_DEG, _LEAST_VELOCITY_NOISE = 0.0005, 0.1, 0.02


def configure_sources(sources: PoseSources, sensors: Sensors, external: ExternalSettings) -> None:
    """Fill the blank POSE_SOURCE of each of VIO, EXTERNAL and MOCAP."""
    vio, typical = _believed(sensors, Vio), Vio()
    _configure_sensor(sources[MOCAP], _believed(sensors, Mocap), sensors)
    _configure_sensor(sources[VIO], vio, sensors)
    sources[VIO]["sample"]["velocity_variance"] = (
        max(vio.velocity_noise, _LEAST_VELOCITY_NOISE) ** 2
    )
    _configure_drift(sources[VIO], "vio", vio.drift, vio.yaw_drift_deg, True)

    name, drift = "external/odometry", typical.drift if external.drift is None else external.drift
    yaw_drift_deg = typical.yaw_drift_deg * drift / typical.drift
    configure_health(sources[EXTERNAL]["health"], name, False, False, 0.0)
    _configure_drift(sources[EXTERNAL], name, drift, yaw_drift_deg, external.drift is not None)
    sources["noise_scales"], sources["levelling"] = 1.0, IDENTITY


def _believed(sensors: Sensors, kind: type[Kind]) -> Kind:
    """One that the vehicle file leaves out may yet send samples, and is then a typical one."""
    if getattr(sensors, kind.name) is None:
        sensors = replace(sensors, **{kind.name: kind()})  # type: ignore[arg-type]
    return sensors.effective(kind)


def _configure_sensor(source: PoseSource, sensor: Mocap | Vio, sensors: Sensors) -> None:
    sample, attitude_noise = source["sample"], sensor.attitude_noise_deg
    sample["lever"], sample["mounting"] = sensor.position, sensor.mounting
    sample["position_variance"] = max(sensor.noise, _LEAST_NOISE) ** 2
    sample["attitude_variance"] = math.radians(max(attitude_noise, _LEAST_ATTITUDE_NOISE_DEG)) ** 2
    sample["velocity_variance"] = UNMEASURED
    name, interval = sensor.name, 1 / sensor.rate + sensor.latency
    configure_health(source["health"], name, sensors.has(name), sensor.noise > 0, interval)


def _configure_drift(
    source: PoseSource, name: str, drift: float, yaw_drift_deg: float, drifts_alone: bool
) -> None:
    source["drift"], source["yaw_drift"] = drift, math.radians(yaw_drift_deg)
    source["drifts_alone"] = drifts_alone
    detail = f"{name} jumped by {{value:.2f}} m and {{index}} deg; the estimate does not follow"
    source["jump_event"] = event_code("odometry_jump", WARNING, detail)
