"""Records a flight that has no ROS topics to record."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from quadsim_ros.analysis.report.flight import rotated
from quadsim_ros.analysis.report.key_figures import RPM
from quadsim_ros.bags.recording import (
    Battery,
    Odometry,
    PerRotor,
    Recording,
    Setpoints,
    Telemetry,
    Wind,
)
from quadsim_ros.formats.schema import to_plain
from quadsim_ros.kernel import NANOSECONDS, Floats
from quadsim_ros.maths.angles import roll_pitch_yaw
from quadsim_ros.mission.guide import NEVER
from quadsim_ros.physics.readings import OdometryRecord
from quadsim_ros.simulation.direct_vehicle import DirectVehicle
from quadsim_ros.simulation.flight import Flight
from quadsim_ros.simulation.result import Result, Trace
from quadsim_ros.simulation.setup.preflight import FlightPlan

# A flight without an end would fill the memory within minutes.
_MOST_TICKS, _LONGEST = 1_000_000, 3600 * NANOSECONDS
_PERIOD = NANOSECONDS // 50


class RecordedFlight(Flight):
    """The motion is kept at every tick, and the rest at 50 Hz."""

    def __init__(self, plans: dict[str, FlightPlan]) -> None:
        super().__init__(plans, keep_trace=True)
        self._logs = [_Log(vehicle) for vehicle in self.vehicles.values()]
        self._kept_until = min(_MOST_TICKS * self._tick, _LONGEST) // len(plans)
        self._due = 0

    def advance(self, until: int = NEVER) -> None:
        """As for any flight, but it stops at each sample."""
        super().advance(min(until, self._due))
        if self.time >= self._due:
            is_last = self.time >= self._kept_until
            self._due = NEVER if is_last else (self.time // _PERIOD + 1) * _PERIOD
            for log in self._logs:
                log.sample(is_last)

    def recordings(self, name: str, result: Result) -> Iterator[Recording]:
        """One for each vehicle. `name` is for a vehicle that has none."""
        for log, own in zip(self._logs, result.vehicles or [result], strict=True):
            yield log.recording(own.name or name, own)


class _Log:
    def __init__(self, vehicle: DirectVehicle) -> None:
        self._vehicle = vehicle
        self._rows: dict[str, list[Any]] = defaultdict(list)
        self._first_part: Trace | None = None

    def recording(self, name: str, result: Result) -> Recording:
        settings, scene = self._vehicle.plan.settings, self._vehicle.plan.scene
        nodes = ("simulator", "controller", "mission", "estimator")
        recording = Recording(
            name=name,
            namespace="",
            settings={node: to_plain(getattr(settings, node)) for node in nodes}
            | {"vehicle": scene.vehicle.describe(), "world": to_plain(scene.world)},
            summary=result.summary(),
            epochs=[0.0],
            events=result.events,
            states=[(time / NANOSECONDS, state) for time, state in self._vehicle.states],
        )
        trace = self._first_part or result.trace
        if trace and len(trace.time):
            self._add_series(recording, trace)
        if trace and self._first_part:
            end = trace.time[-1]
            recording.events = [event for event in result.events if event.time <= end]
            recording.notices.append(f"only the first {end:.0f} s of this flight are drawn")
        return recording

    def sample(self, is_last: bool) -> None:
        vehicle = self._vehicle
        if vehicle.ended:
            return
        if is_last:
            self._first_part = vehicle.scorecard.take_trace()
        plant, count = vehicle.plant.state, len(vehicle.spec.rotors)
        readings, time = vehicle.read_truth(), vehicle.time / NANOSECONDS
        escs = plant["escs"][:count]
        rotors = (readings["rotors"]["speeds"][:count] * RPM, readings["thrusts"][:count])
        rows = self._rows
        rows["time"].append(time)
        rows["rotors"].append(np.array([*rotors, escs["current"], escs["temperature_c"]]))
        rows["battery"].append(readings["battery"].item())
        rows["wind"].append(plant["wind"]["velocity"].copy())
        rows["heading"].append(vehicle.guidance["now"]["orientation"].copy())
        if vehicle.navigator is not None:
            estimate = vehicle.navigator["estimate"]
            self._add_estimate(time, estimate["odometry"], estimate["pose_covariance"][:15:7])
        elif vehicle.estimate is not None:
            self._add_estimate(time, vehicle.estimate, np.zeros(3))

    def _add_estimate(self, time: float, odometry: OdometryRecord, variances: Floats) -> None:
        parts = [odometry[part] for part in ("position", "orientation", "velocity_body", "rates")]
        self._rows["estimate"].append(np.concatenate([[time], *parts, variances]))

    def _add_series(self, recording: Recording, trace: Trace) -> None:
        sampled: dict[str, Floats] = {name: np.array(rows) for name, rows in self._rows.items()}
        time, zeros = sampled["time"], np.broadcast_to(0.0, trace.position.shape)
        velocity = rotated(trace.orientation * (-1, -1, -1, 1), trace.velocity)
        pose = trace.position, trace.orientation
        recording.odometry = Odometry(trace.time, *pose, velocity, trace.body_rates, zeros)
        recording.rotor_speeds = PerRotor(trace.time, trace.rotor_speeds)
        # There is a point for every tick, so none needs a velocity.
        latest = np.searchsorted(time, trace.time, side="right") - 1
        yaw = roll_pitch_yaw(sampled["heading"])[latest, 2]
        recording.setpoints = Setpoints(trace.time, trace.setpoint, zeros, zeros, yaw)
        recording.telemetry = Telemetry(time, *sampled["rotors"].swapaxes(0, 1))
        recording.battery = Battery(time, *sampled["battery"].T)
        recording.wind = Wind(time, sampled["wind"])
        if "estimate" in sampled:
            times, *parts = np.hsplit(sampled["estimate"], [1, 4, 8, 11, 14])
            recording.estimate = Odometry(times[:, 0], *parts)
