"""What the ground station has the firmware do: get ready, change its mode, and arm."""

from collections.abc import Callable
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from quadsim_ros.autopilots.pose_messages import global_origin
from quadsim_ros.events import WARNING
from quadsim_ros.firmware.connection import RESEND_AFTER, Connection, Task
from quadsim_ros.firmware.dialect import Mode
from quadsim_ros.firmware.job import FirmwareJob
from quadsim_ros.firmware.telemetry import Telemetry
from quadsim_ros.firmware.upload import MissionError
from quadsim_ros.kernel import NANOSECONDS

_PATIENCE = 90 * NANOSECONDS  # for each thing that it waits for; ArduPilot's GNSS takes 40 s
_PATIENCE_FOR_POSE = 30 * NANOSECONDS
_STATUS_RATES = {  # Hz
    **{"HEARTBEAT": 10, "SYS_STATUS": 5, "EXTENDED_SYS_STATE": 10, "MISSION_CURRENT": 10},
    **{"GLOBAL_POSITION_INT": 5, "HOME_POSITION": 2},
}
_MOTION_RATE = 50
_EVEN_IN_THE_AIR = 21196  # the number that forces a disarm
_ROUNDS = 3  # in which no more parameters are found
_MOST_NAMED = 10  # in a warning


class Autopilot:
    """Each task raises MissionError, with the firmware's reasons, if it waits in vain."""

    def __init__(self, connection: Connection, telemetry: Telemetry, job: FirmwareJob) -> None:
        self._connection, self._telemetry, self._job = connection, telemetry, job
        self._name = job.dialect.name
        self.is_ready = False
        self.console: Callable[[], list[str]] = list  # its last lines

    def get_ready(self) -> Task[None]:
        """Until it knows where it is. It is asked for messages on our link, and nothing else."""
        connection, telemetry = self._connection, self._telemetry
        yield from self._await("its heartbeat", lambda: telemetry.mode)
        motion = ("LOCAL_POSITION_NED", "ATTITUDE", *self._job.dialect.messages)
        for kind, rate in (_STATUS_RATES | dict.fromkeys(motion, _MOTION_RATE)).items():
            number = getattr(mavlink, f"MAVLINK_MSG_ID_{kind}")
            yield from connection.command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, number, 1e6 / rate)
        yield from self._await("an attitude estimate", lambda: telemetry.fresh("ATTITUDE"))
        # ArduPilot answers these by wall time. Here that does not move the time of the take-off.
        yield from self._check_parameters()
        if not self._job.navigation.has_gnss:
            yield from self._await_pose()
        yield from self._await("a position estimate", lambda: telemetry.fresh("LOCAL_POSITION_NED"))
        yield from self._await("its home position", lambda: telemetry.fresh("HOME_POSITION"))
        yield from self._await("its arming checks", lambda: telemetry.passes_checks)
        self.is_ready = True
        telemetry.complaints.clear()
        telemetry.report("ground_station", f"{self._name} is ready")

    def set_mode(self, mode: Mode) -> Task[None]:
        """Until its heartbeat shows the mode."""
        params = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, *self._job.dialect.modes[mode]
        command = mavlink.MAV_CMD_DO_SET_MODE, *params
        yield from self._await(f"the {mode} mode", lambda: self._telemetry.is_in(mode), command)

    def arm(self) -> Task[None]:
        """With its checks, which are never forced."""
        command = mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1
        yield from self._await("it to arm", lambda: self._telemetry.armed, command)

    def disarm(self) -> Task[None]:
        """At once, at any height."""
        command = mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0, _EVEN_IN_THE_AIR
        yield from self._await("it to disarm", lambda: not self._telemetry.armed, command)

    def _await(
        self, what: str, is_done: Callable[[], object], command: tuple[int, ...] = ()
    ) -> Task[None]:
        connection, telemetry = self._connection, self._telemetry
        deadline, has_said = connection.time + _PATIENCE, False
        while not is_done():
            if command:
                yield from connection.command(*command)
            if (yield from connection.wait_for(is_done, 2 * RESEND_AFTER)):
                return
            self._check_for_rejection()
            if not has_said:
                has_said = True
                telemetry.report("ground_station", f"waiting for {self._name}: {what}")
            if connection.time >= deadline:
                reasons = "; ".join(telemetry.complaints)
                raise MissionError(
                    f"waited {_PATIENCE // NANOSECONDS} s in vain for {self._name}: {what}. "
                    + (f"It said: {reasons}" if reasons else "It gave no reason")
                )

    def _await_pose(self) -> Task[None]:
        """Until it has a home, for which it needs a pose and the place of the world's origin."""
        connection, telemetry, job = self._connection, self._telemetry, self._job
        sensor = job.navigation.sensor
        source = f"sensors.{sensor.name}" if sensor else "external/odometry"
        telemetry.report("ground_station", f"waiting for {self._name}: a position from {source}")
        deadline = connection.time + _PATIENCE_FOR_POSE
        while not telemetry.fresh("HOME_POSITION"):
            if connection.time >= deadline:
                lack = "gnss" if sensor else "gnss, mocap or vio"
                raise MissionError(
                    f"{self._name} has no source of position: {job.vehicle.name} has no {lack}, "
                    f"and {source} has given it none in {_PATIENCE_FOR_POSE // NANOSECONDS} s"
                )
            if not job.dialect.link_sets_origin:
                connection.mavlink.send(global_origin(connection.target[0], job.site.origin))
            yield from connection.wait_for(lambda: telemetry.fresh("HOME_POSITION"), NANOSECONDS)

    def _check_for_rejection(self) -> None:
        rejection = self._job.dialect.rejection
        for line in self.console() if rejection and self._job.programme.steps else ():
            if rejection in line:
                raise MissionError(f"{self._name} says: {line[line.index(rejection) :].strip()}")

    def _check_parameters(self) -> Task[None]:
        """A firmware passes over a name that it lacks, which would otherwise go unseen."""
        connection, found = self._connection, set[str]()
        missing = list(self._job.parameters)

        def listen(message: Any) -> None:
            if message.get_type() == "PARAM_VALUE":
                found.add(message.param_id)

        connection.listeners.append(listen)
        idle_rounds = 0
        while missing and idle_rounds < _ROUNDS:  # its queues are short, and drop requests
            for name in (name for names in missing for name in names):
                connection.mavlink.param_request_read_send(*connection.target, name.encode(), -1)
                yield
            yield from connection.sleep(RESEND_AFTER)
            before, missing = missing, [names for names in missing if found.isdisjoint(names)]
            idle_rounds = idle_rounds + 1 if missing == before else 0
        connection.listeners.remove(listen)
        if names := [names[-1] for names in missing]:
            more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
            detail = f"this {self._name} has no parameter {', '.join(names[:_MOST_NAMED])}{more}"
            self._telemetry.report("ground_station", detail, WARNING)
