"""The operator's and an outside node's commands, for a firmware. Each acts from the next tick."""

from quadsim_ros.control.outside_commands import ArmingRequests, VelocityCommand
from quadsim_ros.firmware.connection import Task
from quadsim_ros.firmware.ground_station import GroundStation
from quadsim_ros.firmware.guided import Pose, Velocity
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import nanoseconds
from quadsim_ros.mission.operator import REFUSALS, Answer, within_altitude, within_limits
from quadsim_ros.specs.controller_settings import ControllerSettings

_TIMEOUT = nanoseconds(ControllerSettings.command_timeout)
_IS_OVER = "the flight is over; call sim/reset to fly again"


class FirmwareOperator:
    """As the Operator of our own mission. What comes before the firmware is ready waits for it."""

    def __init__(self, station: GroundStation) -> None:
        self._station, self._guided, self._telemetry = station, station.guided, station.telemetry
        self._limits = station.job.mission.operator
        self._arming_requests, self._stream_ends = ArmingRequests(), 0

    def takeoff(self) -> Answer:
        """Climb to the take-off altitude; or hold, if already flying above it."""
        (x, y, z), limits = self._guided.here.position, self._limits
        if not self._telemetry.is_landed and z > limits.takeoff_altitude:
            return self._operate("hold", self._guided.here, "already flying, so it holds")
        altitude = limits.takeoff_altitude + z * (self._telemetry.is_landed and z > 0.5)
        altitude = within_altitude(altitude, limits)
        target = Pose((x, y, altitude), self._telemetry.yaw, limits.speed)
        return self._operate("takeoff", target, f"climbing to {altitude:.3g} m", arm=True)

    def hold(self) -> Answer:
        """Leave the mission, and hold position."""
        return self._operate("hold", self._guided.here, "holding")

    def land(self) -> Answer:
        """In the firmware's own mode for that, after which it disarms."""
        if not self._telemetry.armed:
            return self._leave("idle", None, "already down")
        return self._leave("land", self._station.autopilot.set_mode("land"), "landing")

    def disarm(self) -> Answer:
        """Stop the rotors, even in the air."""
        return self._leave("idle", self._station.autopilot.disarm(), "disarming")

    @property
    def cruise_altitude(self) -> float:
        """The height in m for a goal that gives none: the present one, or a take-off's if more."""
        target = self._guided.target
        height = (target if isinstance(target, Pose) else self._telemetry).position[2]
        return max(height, self._limits.takeoff_altitude)

    def go_to(self, position: Vector, yaw: float) -> Answer:
        """Arm, and fly to a position in m and a yaw in rad. The message tells of a limit."""
        allowed, message = within_limits(position, self._limits)
        return self._operate("goal", Pose(allowed, yaw, self._limits.speed), message, arm=True)

    def resume(self) -> Answer:
        """Give command back to the mission."""
        if self._station.guidance["finished"]:
            return False, _IS_OVER
        if self._station.in_command != "programme":
            self._station.resume()
        return True, "back to the programme"

    def follow(self, target: Pose | Velocity) -> bool:
        """Obey an outside node's command. False if the vehicle is to stay disarmed."""
        if self._station.in_command != "outside":
            self._station.command("outside", "outside", self._guided.engage())
        self._guided.target = target
        self._stream_ends = self._station.connection.time + _TIMEOUT
        return self._guided.is_to_arm or self._telemetry.armed

    def follow_velocity(self, command: VelocityCommand) -> bool:
        """As `follow`, until the next is overdue. It arms if the command asks for that."""
        now, guided = self._station.connection.time, self._guided
        asks_to_arm = self._arming_requests.is_new(command, now, _TIMEOUT)
        if asks_to_arm and not (self._telemetry.armed or guided.is_to_arm):
            self.arm(True)
        return self.follow(
            Velocity(command.velocity, command.yaw_rate, command.by_heading, now + _TIMEOUT)
        )

    def arm(self, armed: bool) -> Answer:
        """An outside node's arming, with which it takes over."""
        station, guided = self._station, self._guided
        if not armed:
            guided.release()
        elif station.in_command != "outside" or guided.target is None:
            guided.target = guided.here
        guided.is_to_arm = armed
        station.command("outside", "outside", guided.engage() if armed else guided.disarm())
        return True, self._once_ready("arming") if armed else "disarming"

    def _operate(self, doing: str, target: Pose, message: str, arm: bool = False) -> Answer:
        if refusal := self._refusal():
            return False, refusal
        self._guided.target, self._guided.is_to_arm = target, arm
        self._station.command("operator", doing, self._guided.engage())
        return True, message and self._once_ready(message)

    def _leave(self, doing: str, task: Task[None] | None, message: str) -> Answer:
        if refusal := self._refusal():
            return False, refusal
        self._guided.release()
        self._station.command("operator", doing, task)
        return True, message

    def _once_ready(self, message: str) -> str:
        name = self._station.job.dialect.name
        return message if self._station.autopilot.is_ready else f"{message}, once {name} is ready"

    def _refusal(self) -> str:
        if self._station.guidance["finished"]:
            return _IS_OVER
        is_live = self._station.connection.time < self._stream_ends
        return REFUSALS["stream"] if self._station.in_command == "outside" and is_live else ""
