"""Flies the firmware by a stream of setpoints, in PX4's offboard or ArduPilot's guided mode."""

import math
from dataclasses import dataclass

from pymavlink.dialects.v20 import common as mavlink

from quadsim_ros.autopilots.frames import to_ned
from quadsim_ros.events import WARNING
from quadsim_ros.firmware.autopilot import Autopilot
from quadsim_ros.firmware.connection import Connection, Task
from quadsim_ros.firmware.job import FirmwareJob
from quadsim_ros.firmware.telemetry import Telemetry
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import from_yaw, to_world, wrapped
from quadsim_ros.maths.vectors import ZERO, add_scaled, norm, subtract

# The fields of SET_POSITION_TARGET_LOCAL_NED that do not count.
_BY_POSE, _BY_VELOCITY = 0b1001_1111_1000, 0b0101_1100_0111
_LEAST_CLIMB = 0.1  # m, or m/s: a target below this leaves the vehicle on the ground
_CLEARANCE = 0.5  # m: the take-off for a velocity
_STREAM_FIRST = NANOSECONDS // 10  # PX4 enters the mode only while setpoints come
_BRAKING = 0.5  # s: a hold is this far ahead, so that the vehicle need not come back


@dataclass(frozen=True)
class Pose:
    """A place in the world and a yaw. The setpoint moves there at `speed`, in m/s."""

    position: Vector
    yaw: float
    speed: float = math.inf


@dataclass(frozen=True)
class Velocity:
    """In m/s, in the world unless `by_heading`, and rad/s. It ends in a hold at `until`, in ns."""

    velocity: Vector
    yaw_rate: float
    by_heading: bool
    until: int


class Guided:
    """Sends its `target` for as long as it has one."""

    def __init__(
        self, connection: Connection, telemetry: Telemetry, autopilot: Autopilot, job: FirmwareJob
    ) -> None:
        self._connection, self._telemetry, self._autopilot = connection, telemetry, autopilot
        self._needs_take_off = job.dialect.takes_off_by_command
        self.target: Pose | Velocity | None = None
        self._setpoint: Vector | None = None
        self.is_to_arm = self._is_taking_off = False

    @property
    def here(self) -> Pose:
        """The pose at which it would stop now."""
        telemetry = self._telemetry
        return Pose(add_scaled(telemetry.position, telemetry.velocity, _BRAKING), telemetry.yaw)

    def release(self) -> None:
        """Stop sending, and do not arm."""
        self.target = self._setpoint = None
        self.is_to_arm = False

    def disarm(self) -> Task[None]:
        """And then follow whichever target comes."""
        yield from self._autopilot.disarm()
        yield from self.engage()

    def engage(self) -> Task[None]:
        """Enter the mode, arm if it is to, and from then on take off whenever the target asks."""
        while not (self._autopilot.is_ready and self.target):
            yield
        yield from self._connection.sleep(_STREAM_FIRST)
        yield from self._autopilot.set_mode("guided")
        if self.is_to_arm:
            yield from self._autopilot.arm()
            self.is_to_arm = False
        while self._needs_take_off:
            if self._must_take_off:
                yield from self._take_off()
            yield

    def send(self, period: float) -> None:
        """Call it once each `period`, in s."""
        telemetry, target = self._telemetry, self.target
        if isinstance(target, Velocity) and self._connection.time >= target.until:
            target = self.target = self.here
            telemetry.report("command_timeout", "no velocity has come, so it holds", WARNING)
        is_down = self._needs_take_off and (telemetry.is_landed or self._is_taking_off)
        if target is None or is_down or not self._autopilot.is_ready:
            self._setpoint = None
        elif isinstance(target, Velocity):
            self._setpoint = None
            velocity = to_world(from_yaw(telemetry.yaw * target.by_heading), target.velocity)
            self._send(_BY_VELOCITY, ZERO, to_ned(velocity), 0.0, -target.yaw_rate)
        else:
            # On the ground it stays with the vehicle, until the rotors can follow it.
            last = self._setpoint or self.here.position
            way, reach = subtract(target.position, last), target.speed * period
            place = add_scaled(last, way, min(reach / (norm(way) or 1.0), 1.0))
            self._setpoint = place if telemetry.armed else None
            yaw = wrapped(math.pi / 2 - target.yaw)
            self._send(_BY_POSE, telemetry.to_local(place), ZERO, yaw, 0.0)

    @property
    def climb(self) -> float:
        """The height in m that the target asks it to gain."""
        if isinstance(self.target, Velocity):
            return _CLEARANCE * (self.target.velocity[2] > _LEAST_CLIMB)
        return self.target.position[2] - self._telemetry.position[2] if self.target else 0.0

    @property
    def _must_take_off(self) -> bool:
        telemetry = self._telemetry
        may = telemetry.armed and telemetry.is_landed and telemetry.is_in("guided")
        return may and self.climb > _LEAST_CLIMB

    def _take_off(self) -> Task[None]:
        connection, telemetry, climb = self._connection, self._telemetry, self.climb
        clear = telemetry.position[2] + min(climb, _CLEARANCE) / 2
        self._is_taking_off = True  # a setpoint would end it
        try:
            if (yield from connection.command(mavlink.MAV_CMD_NAV_TAKEOFF, *[0.0] * 6, climb)):
                yield from connection.wait_for(
                    lambda: telemetry.position[2] > clear, 10 * NANOSECONDS
                )
            else:
                yield from connection.sleep(NANOSECONDS)
        finally:
            self._is_taking_off = False

    def _send(self, mask: int, place: Vector, velocity: Vector, yaw: float, rate: float) -> None:
        connection = self._connection
        connection.mavlink.set_position_target_local_ned_send(
            *(
                connection.time // 1_000_000 % 2**32,
                *connection.target,
                mavlink.MAV_FRAME_LOCAL_NED,
            ),
            *(mask, *place, *velocity, *ZERO, yaw, rate),
        )
