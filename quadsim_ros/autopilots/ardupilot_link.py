"""ArduPilot leads: each of its frames commands one tick, and is answered with the next."""

import contextlib
import math
import select
import socket
import time
from typing import TYPE_CHECKING

from quadsim_ros.autopilots.ardupilot_packets import (
    Servos,
    is_from_serial_port,
    read_servos,
    write_state,
)
from quadsim_ros.autopilots.ardupilot_setup import outputs_of, port_of
from quadsim_ros.autopilots.instant import ExternalPose, Instant
from quadsim_ros.autopilots.link import BadPacketError, Link, Listeners, bind
from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.maths.vectors import ZERO, clamp
from quadsim_ros.sensors.range_finder import RangeFinder
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Origin

if TYPE_CHECKING:
    from quadsim_ros.autopilots.pose_messages import ArdupilotPoseWriter

_MISSED_RANGES = 3  # after which the range finder counts as silent
_MOST_AT_ONCE = 64  # so that a flood cannot starve the node
_LOST_AFTER = 5.0  # s of wall time. UDP has no end, but even a paused firmware resends each second


class ArdupilotLink(Link):
    """The UDP link to ArduPilot's JSON back end.

    That takes no external pose, so one of its serial ports sends to the same address, for MAVLink.
    """

    def __init__(self, settings: LinkSettings, listeners: Listeners) -> None:
        own = bind(socket.SOCK_DGRAM, settings, port_of(settings.instance), "ardupilot")
        super().__init__(own, listeners)
        self._poses: ArdupilotPoseWriter | None = None
        self.forget()

    def forget(self) -> None:
        """Drop the frames that wait, and their sender."""
        with contextlib.suppress(BlockingIOError):
            while True:
                self._socket.recv(1)
        self._sender: tuple[str, int] | None = None
        self._heard_at = math.inf  # while it is connected
        self._count = self._clock = 0
        self._unused: Servos | None = None
        self._owes_reply = False
        self._reply = b""  # to the frame of this count, once it is made
        self._imu = ZERO, ZERO
        self._serial_port: tuple[str, int] | None = None
        self._distance, self._distance_age, self._origin_due = math.nan, 0, 0

    @property
    def is_connected(self) -> bool:
        """Whether frames come."""
        return self._heard_at < math.inf

    def configure(self, vehicle: Vehicle, origin: Origin) -> None:
        """Find each rotor's output, and the range finder's limits."""
        self._outputs = outputs_of(vehicle)
        self._origin = None if vehicle.sensors.has("gnss") else origin  # or it finds its own
        self._range_finder = vehicle.sensors.effective(RangeFinder)
        self._range_lasts = nanoseconds(max(_MISSED_RANGES / self._range_finder.rate, 0.1))

    def send(self, instant: Instant) -> None:
        """Advance the firmware's clock, and reply to the frame whose throttles were last taken."""
        # A resend read after the reply would be answered twice, and put the firmware a frame ahead.
        self.receive(0.0)
        self._imu = instant.imu or self._imu  # the protocol cannot leave it out
        self._clock += instant.span
        distance = self._held_distance(instant) if self._range_finder.present else None
        if instant.pose:  # first, so that it is there when the reply sets the firmware going
            self._send_pose(instant.pose)
        if self._owes_reply:
            self._owes_reply, self._unused = False, None
            self._reply = write_state(self._clock, instant, self._imu, distance)
            self._send_reply()

    def receive(self, timeout: float) -> None:
        """Read the waiting frames. One that is repeated gets the same reply again."""
        if not select.select([self._socket], [], [], timeout)[0]:
            if time.monotonic() - self._heard_at > _LOST_AFTER:
                self._heard_at = math.inf
                self._listeners.lost(f"ArduPilot has sent nothing for {_LOST_AFTER:g} s")
            return
        for _ in range(_MOST_AT_ONCE):
            try:
                packet, sender = self._socket.recvfrom(2048)
                if not is_from_serial_port(packet):
                    self._on_frame(read_servos(packet), sender)
                elif self._sender and sender[0] == self._sender[0]:
                    self._serial_port = sender
            except BadPacketError as error:
                self._listeners.dropped(str(error))
            except BlockingIOError:
                return

    def take_throttles(self) -> list[float] | None:
        """The throttles of the newest frame, once; the next `send` replies to that frame."""
        if self._unused is None:
            return None
        servos, self._unused, self._owes_reply = self._unused, None, True
        return [servos.throttles[output] for output in self._outputs]

    def _on_frame(self, servos: Servos, sender: tuple[str, int]) -> None:
        is_new = sender != self._sender or servos.count < self._count
        if is_new or not self.is_connected:
            verb = "has restarted" if is_new and self._sender else "is connected"
            self._listeners.connected(f"ArduPilot {verb}, from {sender[0]}:{sender[1]}")
        self._heard_at = time.monotonic()
        if is_new:
            self._sender, self._clock, self._origin_due = sender, 0, 0
        elif servos.count == self._count:
            return self._send_reply()
        self._count, self._unused, self._reply = servos.count, servos, b""

    def _held_distance(self, instant: Instant) -> float:
        """Every reply has one. ArduPilot takes an infinity for silence, not for out of range."""
        self._distance_age += instant.span
        if instant.distance is not None:
            beyond = self._range_finder.max_range + 1.0
            self._distance, self._distance_age = clamp(instant.distance, 0.0, beyond), 0
        return self._distance if self._distance_age <= self._range_lasts else math.nan

    def _send_pose(self, pose: ExternalPose) -> None:
        if not self._serial_port:
            return
        if not self._poses:
            from quadsim_ros.autopilots.pose_messages import ArdupilotPoseWriter  # pymavlink

            self._poses = ArdupilotPoseWriter()
        packet = self._poses.pose(max(self._clock - pose.age, 0) // 1000, pose)
        # It takes the first origin that comes once its filter runs.
        if self._origin and self._clock >= self._origin_due:
            self._origin_due = self._clock + NANOSECONDS
            packet = self._poses.origin(self._origin) + packet
        with contextlib.suppress(OSError):
            self._socket.sendto(packet, self._serial_port)

    def _send_reply(self) -> None:
        if self._reply and self._sender:
            with contextlib.suppress(OSError):  # it sends its frame again within a second
                self._socket.sendto(self._reply, self._sender)
