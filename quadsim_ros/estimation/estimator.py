"""An error-state Kalman filter: the IMU predicts, and every other sensor corrects."""

import functools
import math
from typing import Annotated, TypeAlias

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.estimation.aiding import (
    field_in_body,
    observe_field,
    observe_no_turn,
    observe_position,
    observe_pressure,
    observe_rest,
    observe_velocity,
)
from quadsim_ros.estimation.alignment import align, set_start
from quadsim_ros.estimation.external import ExternalSample
from quadsim_ros.estimation.health import HEALTH, configure_health, is_in_use, is_usable, review
from quadsim_ros.estimation.history import (
    PAST_TICK,
    History,
    new_histories,
    remember,
    state_at,
)
from quadsim_ros.estimation.kalman import STATE, fuse
from quadsim_ros.estimation.model import MODEL, Site, configure_model
from quadsim_ros.estimation.output import ESTIMATE, Estimate, write_estimate
from quadsim_ros.estimation.pose_aiding import Context, is_doubt_due, use_pose
from quadsim_ros.estimation.pose_source import (
    EXTERNAL,
    MOCAP,
    POSE_SOURCE,
    SOURCE_COUNT,
    VIO,
    configure_sources,
)
from quadsim_ros.estimation.prediction import INERTIAL, in_body_frame, predict
from quadsim_ros.estimation.range_aiding import RANGING, configure_ranging, use_range
from quadsim_ros.events import ERROR, JOURNAL, Event, event_code, note, take_events
from quadsim_ros.kernel import NANOSECONDS, Record, Records, entry, kernel, layout, nanoseconds
from quadsim_ros.maths.quaternions import quaternion, store_quaternion, to_body
from quadsim_ros.maths.vectors import ZERO, norm, store, vector
from quadsim_ros.sensors.barometer import Barometer, BarometerSample
from quadsim_ros.sensors.gnss import Gnss, GnssSample
from quadsim_ros.sensors.magnetometer import Magnetometer, MagnetometerSample
from quadsim_ros.sensors.range_finder import RangeFinder, RangeSample
from quadsim_ros.sensors.registry import Samples, SamplesArray
from quadsim_ros.specs.sensors import Sensors
from quadsim_ros.specs.settings import EstimatorSettings

NAVIGATOR = layout(
    tick="f8",
    gate="f8",
    position_timeout="i8",
    at_rest="?",  # at its start
    is_waiting="?",  # for the first pose of the user's odometry, before the flight
    time="i8",
    count="i8",  # of updates so far
    rate_variance="f8",
    placed_at="i8",  # when a source of position was last used
    has_doubted="?",  # its own motion, since then
    lost="?",
    model=MODEL,
    state=STATE,
    inertial=INERTIAL,
    ranging=RANGING,
    magnetometer=HEALTH,
    barometer=HEALTH,
    gnss=HEALTH,
    range=HEALTH,
    poses=(POSE_SOURCE, (SOURCE_COUNT,)),
    estimate=ESTIMATE,
    journal=JOURNAL,
)
Navigator: TypeAlias = Annotated[Record, NAVIGATOR]
NavigatorArray: TypeAlias = Annotated[Records, NAVIGATOR]

_LOST = event_code("position_lost", ERROR, "no usable position for {value:.1f} s")


@kernel
def _begin(navigator: Navigator, samples: Samples) -> None:
    state, model, inertial = navigator["state"], navigator["model"], navigator["inertial"]
    imu, magnetometer = samples["imu"], samples["magnetometer"]
    rates, force = ZERO, to_body(quaternion(state["orientation"]), (0.0, 0.0, model["gravity"]))
    if imu["fresh"]:
        rates, force = in_body_frame(model, imu)
    store(inertial["rates"], rates)
    store(inertial["force"], force)
    if navigator["at_rest"] and imu["fresh"] and magnetometer["fresh"]:
        align(state, model, force, field_in_body(model, magnetometer), navigator["tick"])


@kernel
def _follow_imu(navigator: Navigator, history: History, time: int, samples: Samples) -> None:
    state, inertial, imu = navigator["state"], navigator["inertial"], samples["imu"]
    if imu["fresh"]:
        navigator["rate_variance"] = imu["rate_variance"]
    if navigator["count"] > 0:
        predict(state, navigator["model"], inertial, imu, (time - navigator["time"]) / NANOSECONDS)
    else:
        _begin(navigator, samples)
    rates, force = vector(inertial["rates"]), vector(inertial["force"])
    remember(history, navigator["count"], time, rates, force, norm(vector(state["velocity"])))


@kernel
def _uses_field(navigator: Navigator, time: int, sample: MagnetometerSample) -> bool:
    if not is_usable(navigator["magnetometer"], time, sample["fresh"], vector(sample["field"])):
        return False
    observe_field(navigator["state"], navigator["model"], sample)
    return fuse(navigator["state"], 3, navigator["gate"])


@kernel
def _uses_pressure(navigator: Navigator, time: int, sample: BarometerSample) -> bool:
    if not is_usable(navigator["barometer"], time, sample["fresh"], (sample["pressure"], 0.0, 0.0)):
        return False
    observe_pressure(navigator["state"], navigator["model"], sample)
    return fuse(navigator["state"], 1, navigator["gate"])


@kernel
def _uses_fix(navigator: Navigator, history: History, time: int, fix: GnssSample) -> bool:
    """Position and velocity are gated apart, since one may be good while the other is not."""
    if not is_usable(navigator["gnss"], time, fix["fresh"], vector(fix["geodetic"])):
        return False
    state, model, count = navigator["state"], navigator["model"], navigator["count"]
    then = state_at(state, history, count, fix["time"], model["gravity"])
    observe_velocity(state, model, fix, then.velocity, then.age)
    fuse(state, 3, navigator["gate"])
    then = state_at(state, history, count, fix["time"], model["gravity"])
    observe_position(state, model, fix, then.position, then.age)
    return fuse(state, 3, navigator["gate"])


@kernel
def _has_position_besides(navigator: Navigator, source: int) -> bool:
    """Whether a source of position is in use, other than the source of poses at that index."""
    found = is_in_use(navigator["gnss"])
    for index in range(SOURCE_COUNT):
        found |= index != source and is_in_use(navigator["poses"][index]["health"])
    return found


@kernel
def _range_works(navigator: Navigator, time: int, sample: RangeSample) -> bool:
    """It works, although there may be nothing in its range, or nothing to rely on."""
    distance = float(sample["distance"])
    is_new = is_usable(navigator["range"], time, sample["fresh"], (distance, 0.0, 0.0))
    if is_new:
        has_height = is_in_use(navigator["barometer"]) or _has_position_besides(navigator, -1)
        use_range(navigator["state"], navigator["ranging"], time, distance, has_height)
    return is_new or bool(sample["fresh"] and math.isinf(distance))


@kernel
def _copy_poses(navigator: Navigator, samples: Samples) -> None:
    """From our own sensors, into their sources."""
    mocap, pose = samples["mocap"], navigator["poses"][MOCAP]["sample"]
    if mocap["fresh"]:
        pose["fresh"], pose["time"] = True, mocap["time"]
        store(pose["position"], vector(mocap["position"]))
        store_quaternion(pose["orientation"], quaternion(mocap["orientation"]))
    vio, odometry = samples["vio"], navigator["poses"][VIO]["sample"]
    if vio["fresh"]:
        odometry["fresh"], odometry["time"] = True, vio["time"]
        store(odometry["position"], vector(vio["position"]))
        store_quaternion(odometry["orientation"], quaternion(vio["orientation"]))
        store(odometry["velocity"], vector(vio["velocity"]))


@kernel
def _uses_pose(navigator: Navigator, history: History, time: int, index: int) -> bool:
    source = navigator["poses"][index]
    if not source["sample"]["fresh"]:
        return False
    source["sample"]["fresh"] = False
    now = Context(
        time,
        navigator["count"],
        navigator["gate"],
        navigator["model"]["gravity"],
        _has_position_besides(navigator, index),
        is_doubt_due(time - navigator["placed_at"]) and not navigator["has_doubted"],
    )
    used, doubted = use_pose(navigator["state"], history, index, source, navigator["journal"], now)
    navigator["has_doubted"] |= doubted
    return used


@kernel
def _stand_still(navigator: Navigator) -> None:
    state = navigator["state"]
    observe_rest(state)
    fuse(state, 3, navigator["gate"])
    observe_no_turn(state, vector(navigator["inertial"]["rates"]), navigator["rate_variance"])
    fuse(state, 3, navigator["gate"])


@kernel
def _finds_position(navigator: Navigator, history: History, time: int, samples: Samples) -> bool:
    """Try every source of position. While it waits for one, the vehicle is where it started."""
    found = _uses_fix(navigator, history, time, samples["gnss"])
    review(navigator["gnss"], navigator["journal"], time, found)
    _copy_poses(navigator, samples)
    for index in range(SOURCE_COUNT):
        used = _uses_pose(navigator, history, time, index)
        review(navigator["poses"][index]["health"], navigator["journal"], time, used)
        found |= used
    navigator["is_waiting"] &= not navigator["state"]["frames"][EXTERNAL]["active"]
    if navigator["is_waiting"] and navigator["at_rest"]:
        _stand_still(navigator)
    return bool(found or navigator["is_waiting"])


@entry
def navigate(
    navigators: NavigatorArray, history: History, time: int, all_samples: SamplesArray
) -> None:
    """Update one NAVIGATOR's `estimate` from one SAMPLES, `time` ns after the reset.

    A second call at one time changes nothing.
    """
    navigator, samples = navigators[0], all_samples[0]
    if navigator["count"] > 0 and time <= navigator["time"]:
        return
    _follow_imu(navigator, history, time, samples)
    journal = navigator["journal"]
    used = _uses_field(navigator, time, samples["magnetometer"])
    review(navigator["magnetometer"], journal, time, used)
    used = _uses_pressure(navigator, time, samples["barometer"])
    review(navigator["barometer"], journal, time, used)
    if _finds_position(navigator, history, time, samples):
        navigator["placed_at"], navigator["has_doubted"] = time, False
    review(navigator["range"], journal, time, _range_works(navigator, time, samples["range"]))
    lost = time - navigator["placed_at"] >= navigator["position_timeout"]
    if lost and not navigator["lost"]:
        note(journal, time, _LOST, 0, (time - navigator["placed_at"]) / NANOSECONDS)
    navigator["lost"], navigator["time"] = lost, time
    navigator["count"] += 1
    state, rates = navigator["state"], vector(navigator["inertial"]["rates"])
    write_estimate(navigator["estimate"], state, rates, navigator["rate_variance"], lost)


@functools.cache
def _load_pose_kernel() -> None:
    """Now, since a flight could not wait for it when the first pose comes."""
    blank, history = np.zeros(1, NAVIGATOR)[0], np.zeros(1, PAST_TICK)
    source, now = blank["poses"][MOCAP], Context(0, 0, 1.0, 0.0, False, False)
    source["health"]["noisy"] = True  # so that its blank sample is a repeat, and is not used
    use_pose(blank["state"], history, MOCAP, source, blank["journal"], now)


def configure_navigator(
    record: Navigator, sensors: Sensors, site: Site, settings: EstimatorSettings, tick: float
) -> None:
    """Fill a blank NAVIGATOR for a direct flight, with the sensors as it is told they are."""
    if settings.external.required:
        raise InputError(
            "estimator.external.required: external/odometry is a ROS topic, so a flight on it "
            "cannot fly direct"
        )
    _configure(record, sensors, site, settings, tick)


def _configure(
    record: Navigator, sensors: Sensors, site: Site, settings: EstimatorSettings, tick: float
) -> None:
    sensors.require("imu", "the estimator")
    _load_pose_kernel()
    record["tick"], record["gate"] = tick, settings.gate
    record["position_timeout"] = nanoseconds(settings.gnss_timeout)
    record["at_rest"], record["is_waiting"] = site.at_rest, settings.external.required
    configure_model(record["model"], sensors, site)
    set_start(record["state"], record["model"], site)
    magnetometer, barometer = sensors.effective(Magnetometer), sensors.effective(Barometer)
    gnss, range_finder = sensors.effective(Gnss), sensors.effective(RangeFinder)
    configure_ranging(record["ranging"], range_finder)
    configure_sources(record["poses"], sensors, settings.external)
    for name, noise, interval in (
        ("magnetometer", magnetometer.noise_ut, 1 / magnetometer.rate),
        ("barometer", barometer.noise, 1 / barometer.rate),
        ("gnss", gnss.noise, 1 / gnss.rate + gnss.latency),
        ("range", range_finder.noise, 1 / range_finder.rate),
    ):
        configure_health(record[name], name, sensors.has(name), noise > 0, interval)


def add_external(navigator: Navigator, sample: ExternalSample) -> None:
    """Have the next update use this sample of the user's odometry."""
    record = navigator["poses"][EXTERNAL]["sample"]
    record["fresh"] = True
    for name, value in sample._asdict().items():
        record[name] = value


class Estimator:
    """One navigator in records of its own, for its node."""

    def __init__(
        self, sensors: Sensors, site: Site, settings: EstimatorSettings, tick: float
    ) -> None:
        self._records, self._history = np.zeros(1, NAVIGATOR), new_histories(1, tick)[0]
        _configure(self._records[0], sensors, site, settings, tick)

    @property
    def is_waiting(self) -> bool:
        """Whether external/odometry is required, and has yet to give a pose."""
        return bool(self._records[0]["is_waiting"])

    def add_external(self, sample: ExternalSample) -> None:
        """As the function of that name."""
        add_external(self._records[0], sample)

    def update(self, time: int, samples: SamplesArray) -> Estimate:
        """The ESTIMATE at `time`, in ns since the reset, from that tick's SAMPLES."""
        navigate(self._records, self._history, time, samples)
        estimate: Estimate = self._records[0]["estimate"]
        return estimate

    def take_events(self) -> list[Event]:
        """What the filter has noted since the last call."""
        return take_events(self._records[0]["journal"])
