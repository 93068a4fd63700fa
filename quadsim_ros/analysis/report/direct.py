"""The recording of a direct flight for its report, from memory and not from a bag."""

from collections.abc import Iterator

import numpy as np

from quadsim_ros.analysis.report.key_figures import RPM
from quadsim_ros.bags.recording import (
    Battery,
    Imu,
    Odometry,
    PerRotor,
    Recording,
    Setpoints,
    Telemetry,
    Wind,
)
from quadsim_ros.kernel import NANOSECONDS, Floats
from quadsim_ros.maths.angles import rotated
from quadsim_ros.mission.guide import NEVER
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.history import History, keep_histories
from quadsim_ros.simulation.result import Result, Trace
from quadsim_ros.simulation.setup.preflight import FlightPlan
from quadsim_ros.stack.messages.assets import files_of
from quadsim_ros.stack.messages.settings import direct_settings

# A flight without an end would fill the memory within minutes.
_MOST_TICKS, _LONGEST = 1_000_000, 3600 * NANOSECONDS


class RecordedFlight(Flight):
    """It keeps what a report shows, up to a limit."""

    def __init__(self, plans: dict[str, FlightPlan]) -> None:
        super().__init__(plans, keep_trace=True, is_logged=True)
        ticks = min(_MOST_TICKS, _LONGEST // self._tick) // len(plans)
        self._kept_until = ticks * self._tick
        self._histories = keep_histories(self, self._kept_until)
        self._first_parts: dict[str, Trace | None] = {}

    def advance(self, until: int = NEVER) -> None:
        """As for any flight, but it stops at the limit."""
        if self.time == self._kept_until:
            flying = {name: each for name, each in self.vehicles.items() if not each.ended}
            self._first_parts = {name: each.scorecard.take_trace() for name, each in flying.items()}
        super().advance(min(until, self._kept_until) if self.time < self._kept_until else until)

    def recordings(self, name: str, result: Result) -> Iterator[Recording]:
        """One for each vehicle. `name` is for a vehicle that has none."""
        for own in result.vehicles or [result]:
            first_part = self._first_parts.get(own.name or "")
            trace = first_part or own.trace
            assert trace
            recording = recording_of(name, own, trace, self._histories[own.name or ""])
            if first_part:
                end = trace.time[-1]
                recording.events = [event for event in own.events if event.time <= end]
                recording.notices.append(f"only the first {end:.0f} s of this flight are drawn")
            yield recording


def motion_of(name: str, result: Result, trace: Trace, history: History) -> Recording:
    """With the motion and the setpoint's position alone, which need none of a history's series."""
    recording = Recording(
        name=result.name or name,
        namespace="",
        summary=result.summary(),
        epochs=[0.0],
        events=result.events,
        states=[(time / NANOSECONDS, state) for time, state in history.states],
    )
    if len(trace.time):
        zeros = np.broadcast_to(0.0, trace.position.shape)
        velocity = rotated(trace.orientation * (-1, -1, -1, 1), trace.velocity)
        pose = trace.position, trace.orientation
        recording.odometry = Odometry(trace.time, *pose, velocity, trace.body_rates, zeros)
        recording.rotor_speeds = PerRotor(trace.time, trace.rotor_speeds)
        # There is a point for every tick, so none needs a velocity.
        recording.setpoints = Setpoints(trace.time, trace.setpoint, zeros, zeros, zeros[:, 0])
    return recording


def recording_of(name: str, result: Result, trace: Trace, history: History) -> Recording:
    """With all that a bag of the flight would give. `name` is for a vehicle that has none."""
    recording, time = motion_of(name, result, trace, history), trace.time
    recording.settings = direct_settings(history.settings, history.scene).plain()
    recording.assets.add(files_of(history.scene.world, history.scene.vehicle))
    if not recording.setpoints:
        return recording

    def series(group: str, *names: str) -> list[Floats]:
        return [history[f"{group}.{name}"] for name in names]

    recording.setpoints = Setpoints(
        time, trace.setpoint, *series("setpoint", "velocity", "acceleration", "yaw")
    )
    sampled, speeds, thrusts, currents, temperatures = series(
        "telemetry", "time", "speeds", "thrusts", "currents", "temperatures"
    )
    recording.telemetry = Telemetry(sampled, speeds * RPM, thrusts, currents, temperatures)
    voltage, current, charge = series("battery", "voltage", "current", "charge")
    recording.battery = Battery(time, voltage, -current, charge)
    recording.wind = Wind(time, history["wind"])
    if imu := _known(time, *series("imu", "gyro", "accelerometer")):
        recording.imu = Imu(*imu)
    parts = ("position", "orientation", "velocity_body", "rates", "variance")
    if estimate := history.has_estimate and _known(time, *series("estimate", *parts)):
        recording.estimate = Odometry(*estimate)
    return recording


def _known(time: Floats, *series: Floats) -> list[Floats]:
    """Without the ticks at which the first series is NaN; empty if that is all of them."""
    rows = np.isfinite(series[0][:, 0])
    if rows.all():
        return [time, *series]
    return [each[rows] for each in (time, *series)] if rows.any() else []
