"""An error-state Kalman filter: the IMU predicts; GNSS, barometer and magnetometer correct."""

from typing import Annotated, TypeAlias

import numpy as np

from quadsim_ros.estimation.aiding import (
    observe_field,
    observe_position,
    observe_pressure,
    observe_velocity,
)
from quadsim_ros.estimation.alignment import align, set_start
from quadsim_ros.estimation.health import HEALTH, configure_health, is_usable, review
from quadsim_ros.estimation.history import History, new_histories, remember, state_at
from quadsim_ros.estimation.kalman import STATE, fuse
from quadsim_ros.estimation.model import MODEL, Site, configure_model
from quadsim_ros.estimation.output import ESTIMATE, Estimate, write_estimate
from quadsim_ros.estimation.prediction import INERTIAL, in_body_frame, predict
from quadsim_ros.events import ERROR, JOURNAL, Event, event_code, note, take_events
from quadsim_ros.kernel import NANOSECONDS, Record, Records, entry, kernel, layout, nanoseconds
from quadsim_ros.maths.quaternions import quaternion, to_body
from quadsim_ros.maths.vectors import ZERO, store, vector
from quadsim_ros.sensors.barometer import Barometer, BarometerSample
from quadsim_ros.sensors.gnss import Gnss, GnssSample
from quadsim_ros.sensors.magnetometer import Magnetometer, MagnetometerSample
from quadsim_ros.sensors.registry import Samples, SamplesArray
from quadsim_ros.specs.sensors import Sensors
from quadsim_ros.specs.settings import EstimatorSettings

NAVIGATOR = layout(
    tick="f8",
    gate="f8",
    gnss_timeout="i8",
    at_rest="?",  # and so able to find its attitude
    time="i8",
    count="i8",  # of updates so far
    rate_variance="f8",
    lost="?",
    model=MODEL,
    state=STATE,
    inertial=INERTIAL,
    magnetometer=HEALTH,
    barometer=HEALTH,
    gnss=HEALTH,
    estimate=ESTIMATE,
    journal=JOURNAL,
)
Navigator: TypeAlias = Annotated[Record, NAVIGATOR]
NavigatorArray: TypeAlias = Annotated[Records, NAVIGATOR]

_LOST = event_code("position_lost", ERROR, "no usable GNSS for {value:.1f} s")


@kernel
def _follow_imu(navigator: Navigator, history: History, time: int, samples: Samples) -> None:
    state, model, inertial = navigator["state"], navigator["model"], navigator["inertial"]
    imu, magnetometer = samples["imu"], samples["magnetometer"]
    if imu["fresh"]:
        navigator["rate_variance"] = imu["rate_variance"]
    if navigator["count"] > 0:
        gained = predict(state, model, inertial, imu, (time - navigator["time"]) / NANOSECONDS)
        remember(history, navigator["count"], time, gained)
        return
    history[0]["time"] = time
    rates, force = ZERO, to_body(quaternion(state["orientation"]), (0.0, 0.0, model["gravity"]))
    if imu["fresh"]:
        rates, force = in_body_frame(model, imu)
    store(inertial["rates"], rates)
    store(inertial["force"], force)
    if navigator["at_rest"] and imu["fresh"] and magnetometer["fresh"]:
        align(state, model, force, vector(magnetometer["field"]), navigator["tick"])


@kernel
def _uses_field(navigator: Navigator, sample: MagnetometerSample) -> bool:
    if not is_usable(navigator["magnetometer"], sample["fresh"], vector(sample["field"])):
        return False
    observe_field(navigator["state"], navigator["model"], sample)
    return fuse(navigator["state"], 3, navigator["gate"])


@kernel
def _uses_pressure(navigator: Navigator, sample: BarometerSample) -> bool:
    if not is_usable(navigator["barometer"], sample["fresh"], (sample["pressure"], 0.0, 0.0)):
        return False
    observe_pressure(navigator["state"], navigator["model"], sample)
    return fuse(navigator["state"], 1, navigator["gate"])


@kernel
def _uses_fix(navigator: Navigator, history: History, time: int, fix: GnssSample) -> bool:
    """Position and velocity are gated apart, since one may be good while the other is not."""
    if not is_usable(navigator["gnss"], fix["fresh"], vector(fix["geodetic"])):
        return False
    state, model, count = navigator["state"], navigator["model"], navigator["count"]
    age = (time - fix["time"]) / NANOSECONDS
    observe_velocity(state, model, fix, state_at(state, history, count, fix["time"]).velocity, age)
    fuse(state, 3, navigator["gate"])
    observe_position(state, model, fix, state_at(state, history, count, fix["time"]).position, age)
    return fuse(state, 3, navigator["gate"])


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
    journal, gnss = navigator["journal"], navigator["gnss"]
    used = _uses_field(navigator, samples["magnetometer"])
    review(navigator["magnetometer"], journal, time, used)
    review(navigator["barometer"], journal, time, _uses_pressure(navigator, samples["barometer"]))
    review(gnss, journal, time, _uses_fix(navigator, history, time, samples["gnss"]))
    lost = time - gnss["used_at"] >= navigator["gnss_timeout"]
    if lost and not navigator["lost"]:
        note(journal, time, _LOST, 0, (time - gnss["used_at"]) / NANOSECONDS)
    navigator["lost"], navigator["time"] = lost, time
    navigator["count"] += 1
    state, rates = navigator["state"], vector(navigator["inertial"]["rates"])
    write_estimate(navigator["estimate"], state, rates, navigator["rate_variance"], lost)


def configure_navigator(
    record: Navigator, sensors: Sensors, site: Site, settings: EstimatorSettings, tick: float
) -> None:
    """Fill a blank NAVIGATOR, for the sensors as the estimator is told they are."""
    sensors.require("imu", "the estimator")
    record["tick"], record["gate"] = tick, settings.gate
    record["gnss_timeout"] = nanoseconds(settings.gnss_timeout)
    record["at_rest"] = site.at_rest and "magnetometer" not in sensors.absent
    configure_model(record["model"], sensors, site)
    set_start(record["state"], record["model"], site)
    magnetometer, barometer = sensors.effective(Magnetometer), sensors.effective(Barometer)
    gnss = sensors.effective(Gnss)
    for name, noise, interval in (
        ("magnetometer", magnetometer.noise_ut, 1 / magnetometer.rate),
        ("barometer", barometer.noise, 1 / barometer.rate),
        ("gnss", gnss.noise, 1 / gnss.rate + gnss.latency),
    ):
        configure_health(record[name], name, name not in sensors.absent, noise > 0, interval)


class Estimator:
    """One navigator in records of its own, for its node."""

    def __init__(
        self, sensors: Sensors, site: Site, settings: EstimatorSettings, tick: float
    ) -> None:
        self._records, self._history = np.zeros(1, NAVIGATOR), new_histories(1, tick)[0]
        configure_navigator(self._records[0], sensors, site, settings, tick)

    def update(self, time: int, samples: SamplesArray) -> Estimate:
        """The ESTIMATE at `time`, in ns since the reset, from that tick's SAMPLES."""
        navigate(self._records, self._history, time, samples)
        estimate: Estimate = self._records[0]["estimate"]
        return estimate

    def take_events(self) -> list[Event]:
        """What the filter has noted since the last call."""
        return take_events(self._records[0]["journal"])
