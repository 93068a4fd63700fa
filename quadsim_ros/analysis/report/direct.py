"""Records a flight that has no ROS topics to record."""

from collections import defaultdict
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
from quadsim_ros.kernel import NANOSECONDS, Floats, nanoseconds
from quadsim_ros.maths.angles import roll_pitch_yaw
from quadsim_ros.mission.guide import NEVER
from quadsim_ros.sensors.readings import TruthReader
from quadsim_ros.simulation.direct import DirectFlight
from quadsim_ros.simulation.result import Result, Trace
from quadsim_ros.simulation.setup.preflight import FlightPlan

# A flight without an end would fill the memory within minutes.
_MOST_TICKS, _LONGEST = 1_000_000, 3600 * NANOSECONDS
_PERIOD = NANOSECONDS // 50


class RecordedFlight(DirectFlight):
    """The motion is kept at every tick, and the rest at 50 Hz."""

    def __init__(self, plan: FlightPlan, fleet_size: int = 1) -> None:
        super().__init__(plan, keep_trace=True)
        self._plan, self._tick = plan, nanoseconds(plan.settings.simulator.tick)
        self._kept_until = min(_MOST_TICKS * self._tick, _LONGEST) // fleet_size
        self._truth, self._due = TruthReader(), 0
        self._rows: dict[str, list[Any]] = defaultdict(list)
        self._states: list[tuple[float, str]] = []
        self._first_part: Trace | None = None

    def advance(self, until: int = NEVER) -> Floats:
        if self._first_part:
            return super().advance(until)
        if self.plant.time >= self._due:
            self._sample()
            self._due = (self.plant.time // _PERIOD + 1) * _PERIOD
        positions = super().advance(min(until, self._due))
        if not self._states or self._states[-1][1] != self.mission.state:
            self._states.append((self.plant.time / NANOSECONDS, self.mission.state))
        if self.plant.time >= self._kept_until:
            self._first_part = self.scorecard.take_trace()
        return positions

    def recording(self, name: str, result: Result) -> Recording:
        settings, scene = self._plan.settings, self._plan.scene
        nodes = ("simulator", "controller", "mission", "estimator")
        recording = Recording(
            name=name,
            namespace="",
            settings={node: to_plain(getattr(settings, node)) for node in nodes}
            | {"vehicle": scene.vehicle.describe(), "world": to_plain(scene.world)},
            summary=result.summary(),
            epochs=[0.0],
            events=result.events,
            states=self._states,
        )
        trace = self._first_part or result.trace
        if trace and len(trace.time):
            self._add_series(recording, trace)
        if trace and self._first_part:
            end = trace.time[-1]
            recording.events = [event for event in result.events if event.time <= end]
            recording.notices.append(f"only the first {end:.0f} s of this flight are drawn")
        return recording

    def _sample(self) -> None:
        plant, count = self.plant.record, len(self.plant.vehicle.rotors)
        readings, time = self._truth.read(self.plant), self.plant.time / NANOSECONDS
        escs = plant["escs"][:count]
        rotors = (readings["rotors"]["speeds"][:count] * RPM, readings["thrusts"][:count])
        rows = self._rows
        rows["time"].append(time)
        rows["rotors"].append(np.array([*rotors, escs["current"], escs["temperature_c"]]))
        rows["battery"].append(readings["battery"].item())
        rows["wind"].append(plant["wind"]["velocity"].copy())
        rows["heading"].append(self.mission.guidance["now"]["orientation"].copy())
        if self.estimator and time:
            estimate = self.estimator.estimate
            parts = ("position", "orientation", "velocity_body", "rates")
            values = [estimate["odometry"][part] for part in parts]
            rows["estimate"].append(np.concatenate([*values, estimate["pose_covariance"][:15:7]]))

    def _add_series(self, recording: Recording, trace: Trace) -> None:
        sampled: dict[str, Floats] = {name: np.array(rows) for name, rows in self._rows.items()}
        time, zeros = sampled["time"], np.broadcast_to(0.0, trace.position.shape)
        velocity = rotated(trace.orientation * (-1, -1, -1, 1), trace.velocity)
        recording.odometry = Odometry(
            trace.time, trace.position, trace.orientation, velocity, trace.body_rates, zeros
        )
        recording.rotor_speeds = PerRotor(trace.time, trace.rotor_speeds)
        # A sample holds the setpoint of the tick before it. There is a point for every tick, so
        # none needs a velocity.
        following = np.minimum(np.searchsorted(time, trace.time, side="right"), len(time) - 1)
        yaw = roll_pitch_yaw(sampled["heading"])[following, 2]
        recording.setpoints = Setpoints(trace.time, trace.setpoint, zeros, zeros, yaw)
        recording.telemetry = Telemetry(time, *sampled["rotors"].swapaxes(0, 1))
        recording.battery = Battery(time, *sampled["battery"].T)
        recording.wind = Wind(time, sampled["wind"])
        if "estimate" in sampled:  # which is of the tick before, too
            parts = np.hsplit(sampled["estimate"], [3, 7, 10, 13])
            recording.estimate = Odometry(time[1:] - self._tick / NANOSECONDS, *parts)
