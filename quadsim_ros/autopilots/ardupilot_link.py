"""ArduPilot leads: each of its frames commands one tick, and is answered with the next."""

import contextlib
import math
import select
import socket
import time

from quadsim_ros.autopilots.ardupilot_packets import Servos, read_servos, write_state
from quadsim_ros.autopilots.ardupilot_setup import outputs_of, port_of
from quadsim_ros.autopilots.link import BadPacketError, Instant, Link, Listeners, bind
from quadsim_ros.maths.vectors import ZERO
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Origin

_MOST_AT_ONCE = 64  # so that a flood cannot starve the node
_LOST_AFTER = 5.0  # s of wall time. UDP has no end, but even a paused firmware resends each second


class ArdupilotLink(Link):
    """The UDP link to ArduPilot's JSON back end."""

    def __init__(self, settings: LinkSettings, listeners: Listeners) -> None:
        own = bind(socket.SOCK_DGRAM, settings, port_of(settings.instance), "ardupilot")
        super().__init__(own, listeners)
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

    @property
    def is_connected(self) -> bool:
        """Whether frames come."""
        return self._heard_at < math.inf

    def configure(self, vehicle: Vehicle, origin: Origin) -> None:
        """Find each rotor's output. The origin is not needed, as positions are sent in m."""
        self._outputs = outputs_of(vehicle)

    def send(self, instant: Instant) -> None:
        """Advance the firmware's clock, and reply to the frame whose throttles were last taken."""
        # A resend read after the reply would be answered twice, and put the firmware a frame ahead.
        self.receive(0.0)
        self._imu = instant.imu or self._imu  # the protocol cannot leave it out
        self._clock += instant.span
        if self._owes_reply:
            self._owes_reply, self._unused = False, None
            self._reply = write_state(self._clock, instant, self._imu)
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
                self._on_frame(read_servos(packet), sender)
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
            self._sender, self._clock = sender, 0
        elif servos.count == self._count:
            return self._send_reply()
        self._count, self._unused, self._reply = servos.count, servos, b""

    def _send_reply(self) -> None:
        if self._reply and self._sender:
            with contextlib.suppress(OSError):  # it sends its frame again within a second
                self._socket.sendto(self._reply, self._sender)
