"""What a bridge node needs of its connection to a firmware that runs in lockstep."""

import errno
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from quadsim_ros.autopilots.instant import Instant
from quadsim_ros.errors import InputError
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Origin


class BadPacketError(ValueError):
    """A packet from the firmware is malformed. It is dropped and counted."""


@dataclass(frozen=True)
class Listeners:
    """What a link calls, with a message, on a connection, on its loss, and for a bad packet."""

    connected: Callable[[str], None]
    lost: Callable[[str], None]
    dropped: Callable[[str], None]


class Link(ABC):
    """A socket to a firmware. Each instant is sent once, and answered with one set of throttles."""

    def __init__(self, own: socket.socket, listeners: Listeners) -> None:
        self._socket, self._listeners = own, listeners
        self.host, self.port = own.getsockname()
        self.is_logged = True  # or else what is only for the firmware's log is not sent

    @property
    @abstractmethod
    def is_connected(self) -> bool:
        """Whether a firmware has made contact."""

    @abstractmethod
    def configure(self, vehicle: Vehicle, origin: Origin) -> None:
        """Set the vehicle and the world's origin: before the first instant, and at every reset."""

    @abstractmethod
    def send(self, instant: Instant) -> None:
        """Pass one tick's state and sensors to the firmware, without waiting for its answer."""

    @abstractmethod
    def receive(self, timeout: float) -> None:
        """Read what the firmware has sent, waiting at most `timeout` s for it."""

    @abstractmethod
    def take_throttles(self) -> list[float] | None:
        """Each rotor's throttle, 0 to 1, for the instant sent; None if that is still to come."""

    def answer(self, timeout: float) -> list[float] | None:
        """The throttles, if they have come or do so within `timeout` s."""
        if (throttles := self.take_throttles()) is None:
            self.receive(timeout)
            return self.take_throttles()
        return throttles

    @abstractmethod
    def forget(self) -> None:
        """Drop all that is left of a firmware that has been ended."""

    def close(self) -> None:
        """Release the port."""
        self._socket.close()


def bind(kind: socket.SocketKind, settings: LinkSettings, usual: int, node: str) -> socket.socket:
    """A non-blocking socket on the settings' host, at their port or else the `usual` one.

    Raises InputError if it cannot listen there, with advice on the parameters of `node`.
    """
    port = usual if settings.port is None else settings.port
    own = socket.socket(socket.AF_INET, kind)
    try:
        if kind == socket.SOCK_STREAM:  # for UDP it would let two bridges share the port
            own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        own.bind((settings.host, port))
        if kind == socket.SOCK_STREAM:
            own.listen()
    except (OSError, TypeError) as error:
        own.close()
        taken = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        advice = (
            f"end what holds it, or set another {node}.instance"
            if taken
            else f"{node}.host must be an IPv4 address of this machine, and {node}.port above 1023"
        )
        raise InputError(f"cannot listen on {settings.host}:{port} ({error}); {advice}") from None
    own.setblocking(False)
    return own
