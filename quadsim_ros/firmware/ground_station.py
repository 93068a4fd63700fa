"""Our ground station. It stands where the mission does in other flights, and makes the GUIDANCE."""

from pymavlink.dialects.v20 import common as mavlink

from quadsim_ros.control.reference import BY_OTHERS, BY_POSITION, Guidance
from quadsim_ros.events import ERROR, WARNING, Event
from quadsim_ros.firmware.autopilot import Autopilot
from quadsim_ros.firmware.connection import Connection, Task
from quadsim_ros.firmware.guided import Guided
from quadsim_ros.firmware.job import FirmwareJob
from quadsim_ros.firmware.mission_run import MissionRun
from quadsim_ros.firmware.setpoint import Setpoint, SetpointReader
from quadsim_ros.firmware.telemetry import Telemetry
from quadsim_ros.firmware.upload import MissionError
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import from_yaw
from quadsim_ros.maths.vectors import ZERO, add_scaled, norm, subtract

_LISTEN_PERIOD = NANOSECONDS // 250
_ARRIVED = 0.1  # m below the end of the operator's take-off
_ASTRAY_FOR = NANOSECONDS  # a setpoint may jump when the firmware changes its mode


class GroundStation:
    """Acts only in `step`, so that all it does is tied to simulated time."""

    def __init__(self, job: FirmwareJob, guidance: Guidance) -> None:
        self.job, self.guidance, self.connection = job, guidance, Connection()
        self.telemetry = Telemetry(self.connection, job)
        self.autopilot = Autopilot(self.connection, self.telemetry, job)
        parts = self.connection, self.telemetry, self.autopilot, job
        self.guided, self._run = Guided(*parts), MissionRun(*parts)
        self._setpoints = SetpointReader(self.telemetry)
        self._period = job.mission.period(job.simulator.tick)
        self._getting_ready: Task[None] | None = self.autopilot.get_ready()
        self._task: Task[None] | None = None
        self._listens_at = self._updates_at = self._beats_at = self._near_at = 0
        self._ends: tuple[int, str] | None = None  # when, and the outcome of a failure
        self.in_command, self._doing = "nobody", "idle"
        self.has_estimate = False
        self.finding = ""  # that it is off track, in words
        self.resume()

    @property
    def state(self) -> str:
        """What it is doing, for mission/status; or the outcome, if it has had to give up."""
        if self._ends and self.guidance["finished"]:
            return self._ends[1] or "completed"
        if not self.autopilot.is_ready:
            return "waiting"
        if self.in_command == "programme":
            return self._run.state
        if self.in_command == "outside":
            return "outside"
        if not self.telemetry.armed:
            return "idle"
        return self._doing if self.in_command == "operator" else "firmware"

    def command(self, who: str, doing: str, task: Task[None] | None) -> None:
        """Drop what it was doing, for a task that starts at the next step."""
        if self._task:
            self._task.close()
        if who != self.in_command and self.connection.time:
            self.telemetry.report("command", who)
        self.in_command, self._doing, self._task = who, doing, task

    def resume(self) -> None:
        """Give command to the mission; or with none, to whichever ground station takes it."""
        if not self.job.programme.is_empty:
            self.guided.release()
            self.command("programme", "", self._fly_mission())
        elif self.in_command != "nobody":
            task = self.guided.engage() if self.guided.target else None
            self.guided.target = self.guided.here if task else None
            self.command("operator", "hold", task)

    def give_up(self, outcome: str, kind: str, detail: str) -> None:
        """End the flight with an error event. Only the first call counts."""
        if not self._ends or not self._ends[1]:
            self.telemetry.report(kind, detail, ERROR)
            self._getting_ready = self._task = None
            self._end(outcome)

    def step(self, time: int) -> bool:
        """Call it at each tick, in ns, while the firmware waits. True if the GUIDANCE is new."""
        is_due = time >= self._updates_at
        if is_due or time >= self._listens_at:
            self._listens_at = time + _LISTEN_PERIOD
            self.connection.receive(time)
            self._work()
        if is_due:
            self._updates_at = time + self._period
            self._update(time)
        return is_due

    def take_events(self) -> list[Event]:
        """Those since the last call."""
        events, self.telemetry.events = self.telemetry.events, []
        return events

    def _fly_mission(self) -> Task[None]:
        yield from self._run.fly()
        self._end("")

    def _end(self, outcome: str) -> None:
        """A period later, so that over ROS its events arrive before the end does."""
        self._ends = self.connection.time + self._period, outcome

    def _work(self) -> None:
        try:
            if self._getting_ready and next(self._getting_ready, True):
                self._getting_ready = None
            if self._task and next(self._task, True):
                self._task = None
        except MissionError as error:
            if self.in_command == "programme":
                return self.give_up("not_flown", "mission_error", str(error))
            # The user may yet put it right, from another ground station.
            self.telemetry.report("ground_station", str(error), WARNING)
            self._getting_ready = None if self.autopilot.is_ready else self.autopilot.get_ready()
            self.guided.release()
            self.command("nobody", "idle", None)

    def _update(self, time: int) -> None:
        telemetry, guidance, span = self.telemetry, self.guidance, self._period / NANOSECONDS
        if time >= self._beats_at and self.in_command != "nobody":
            self._beats_at = time + NANOSECONDS
            kind = mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID
            self.connection.mavlink.heartbeat_send(*kind, 0, 0, mavlink.MAV_STATE_ACTIVE)
        # Until it is ready its heading may be anything.
        is_aligned = self.autopilot.is_ready or telemetry.has_armed
        self.has_estimate = telemetry.update_estimate() and is_aligned
        self.guided.send(span)
        if self._doing == "takeoff" and self.guided.climb < _ARRIVED:
            self._doing = "hold"
        told = self._setpoints.read() if self.has_estimate else None
        position, velocity, yaw = told or Setpoint(telemetry.position, ZERO, telemetry.yaw)
        turn, later = from_yaw(yaw), add_scaled(position, velocity, span)
        guidance["now"] = time, position, turn, velocity, 0.0, ZERO
        guidance["next"] = time + self._period, later, turn, velocity, 0.0, ZERO
        guidance["level"] = BY_POSITION if told and self.in_command != "outside" else BY_OTHERS
        guidance["armed"], guidance["failsafe"] = telemetry.armed, telemetry.has_failed_safe
        if self._ends and time >= self._ends[0]:
            guidance["finished"] = True
        self._judge_track(time, norm(subtract(position, telemetry.position)))

    def _judge_track(self, time: int, error: float) -> None:
        if self.in_command != "programme" or not 0 < self.job.mission.max_error < error:
            self._near_at = time
        elif time - self._near_at >= _ASTRAY_FOR and not self.finding:
            self.finding = f"in {self.state} it is {error:.2f} m from the firmware's setpoint"
