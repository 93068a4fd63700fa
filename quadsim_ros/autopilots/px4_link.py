"""The simulator leads: each tick's sensors set PX4's clock, and PX4 answers with its motors."""

import contextlib
import math
import select
import socket
import time

from quadsim_ros.autopilots.instant import Instant
from quadsim_ros.autopilots.link import BadPacketError, Link, Listeners, bind
from quadsim_ros.autopilots.px4_messages import Reader, Writer
from quadsim_ros.autopilots.px4_setup import outputs_of, port_of
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Origin

# In s of wall time.
_BOOTING_TIMEOUT = 0.002  # it cannot answer until its clock has run, yet must not be flooded
_GARBLED_TIMEOUT = 0.5  # the garbled packet may have been the answer, which never comes again


class _Session:
    """The connection of one run of PX4, which never connects twice."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection, self.reader = connection, Reader()
        self.clock, self.unsent = 0, b""
        self.throttles = [0.0] * 16
        self.in_lockstep = False
        self.due = math.inf  # when the instant counts as answered
        self.fragment_since = math.inf


class Px4Link(Link):
    """The TCP link to PX4's simulator_mavlink module. It serves one connection at a time."""

    def __init__(self, settings: LinkSettings, listeners: Listeners) -> None:
        own = bind(socket.SOCK_STREAM, settings, port_of(settings.instance), "px4")
        super().__init__(own, listeners)
        self._session: _Session | None = None
        self._unanswered: Instant | None = None

    @property
    def is_connected(self) -> bool:
        """Whether PX4's connection is open."""
        return self._session is not None

    def configure(self, vehicle: Vehicle, origin: Origin) -> None:
        """Find each rotor's output, and suit the messages to the sensors and the origin."""
        self._outputs = outputs_of(vehicle)
        self._writer = Writer(vehicle.sensors, origin, self.is_logged)

    def send(self, instant: Instant) -> None:
        """Send the instant, or keep it until PX4 connects."""
        self._unanswered = None
        self.receive(0.0)  # what came before it is no answer to it
        self._unanswered = instant
        self._send_instant()

    def receive(self, timeout: float) -> None:
        """Accept a connection, or read from the open one and write what is still unsent."""
        session = self._session
        if session is None:
            return self._accept(timeout)
        if self._unanswered and not session.unsent:
            timeout = max(min(timeout, session.due - time.monotonic()), 0.0)
        writers = [session.connection] if session.unsent else []
        readable, writable, _ = select.select([session.connection], writers, [], timeout)
        if readable:
            self._read(session)
        elif time.monotonic() - session.fragment_since > _GARBLED_TIMEOUT:
            self._listeners.dropped("it is cut short")
            session.reader, session.fragment_since, session.due = Reader(), math.inf, 0.0
        if writable and self._session:
            self._flush(session)

    def take_throttles(self) -> list[float] | None:
        """The throttles, once PX4 has answered or, while it boots, after a short wait."""
        session = self._session
        if not (session and self._unanswered) or session.unsent or time.monotonic() < session.due:
            return None
        self._unanswered = None
        return [session.throttles[output] for output in self._outputs]

    def forget(self) -> None:
        """Close PX4's connection, and any that waits."""
        if self._session:
            self._session.connection.close()
        self._session = self._unanswered = None
        with contextlib.suppress(OSError):
            while True:
                self._socket.accept()[0].close()

    def close(self) -> None:
        """Close PX4's connection, and release the port."""
        self.forget()
        super().close()

    def _accept(self, timeout: float) -> None:
        if select.select([self._socket], [], [], timeout)[0]:
            with contextlib.suppress(BlockingIOError, ConnectionError):
                connection, (host, port) = self._socket.accept()
                self._session = _Session(connection)
                self._listeners.connected(f"PX4 is connected, from {host}:{port}")
                self._send_instant()

    def _send_instant(self) -> None:
        session, instant = self._session, self._unanswered
        if not (session and instant):
            return
        session.clock += instant.span
        session.unsent = session.unsent or self._writer.write(session.clock, instant)
        # Its loops run on the gyro, so without a sample it has nothing to say.
        will_answer = session.in_lockstep and instant.imu
        session.due = math.inf if will_answer else time.monotonic() + _BOOTING_TIMEOUT
        self._flush(session)

    def _flush(self, session: _Session) -> None:
        try:
            session.unsent = session.unsent[session.connection.send(session.unsent) :]
        except BlockingIOError:
            pass
        except OSError:
            self._lose(session)

    def _read(self, session: _Session) -> None:
        try:
            data = session.connection.recv(65536)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            return self._lose(session)
        now = time.monotonic()
        for message in session.reader.read(data):
            if isinstance(message, BadPacketError):
                self._listeners.dropped(str(message))
                session.due = min(session.due, now + _GARBLED_TIMEOUT)
            else:
                session.throttles, session.in_lockstep = message.throttles, message.lockstep
                session.due = 0.0
        session.fragment_since = now if session.reader.holds_a_fragment else math.inf

    def _lose(self, session: _Session) -> None:
        session.connection.close()
        self._session = None
        self._listeners.lost("PX4 has closed the connection")
