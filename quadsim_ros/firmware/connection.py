"""Our ground station's MAVLink connection. It knows only simulated time."""

import contextlib
import socket
from collections.abc import Callable, Generator
from typing import Any, TypeAlias, TypeVar

from pymavlink.dialects.v20 import common as mavlink

from quadsim_ros.kernel import NANOSECONDS

Answer = TypeVar("Answer")
# Work that takes simulated time. It yields whenever it waits, and goes on at a later tick.
Task: TypeAlias = Generator[None, None, Answer]

RESEND_AFTER = NANOSECONDS // 2
_ATTEMPTS = 10
_OUR_SYSTEM = 250  # other ground stations are 255, and take a firmware's failsafe with them


class Connection:
    """A UDP port on loopback, to which the firmware sends. `time` is the flight's, in ns."""

    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        self.mavlink = mavlink.MAVLink(self, _OUR_SYSTEM, mavlink.MAV_COMP_ID_MISSIONPLANNER)
        self.mavlink.robust_parsing = True
        self.time = 0
        self.target = 0, mavlink.MAV_COMP_ID_AUTOPILOT1  # the firmware's system and component
        self.listeners: list[Callable[[Any], None]] = []
        self._firmware: tuple[str, int] | None = None

    def write(self, packet: bytes) -> None:
        """For pymavlink. What is lost is sent again by whoever waits for its answer."""
        if self._firmware:
            with contextlib.suppress(OSError):
                self._socket.sendto(packet, self._firmware)

    def receive(self, time: int) -> None:
        """Hand the autopilot's waiting messages to the listeners."""
        self.time = time
        while True:
            try:
                packet, sender = self._socket.recvfrom(65536)
            except BlockingIOError:
                return
            for message in self.mavlink.parse_buffer(packet) or ():
                if message.get_srcComponent() != self.target[1]:
                    continue
                if self._firmware is None and message.get_type() == "HEARTBEAT":
                    self._firmware, self.target = sender, (message.get_srcSystem(), self.target[1])
                if sender == self._firmware:
                    for listener in self.listeners:
                        listener(message)

    def sleep(self, duration: int) -> Task[None]:
        """Wait that many ns."""
        yield from self.wait_for(lambda: False, duration)

    def wait_for(self, condition: Callable[[], object], patience: int) -> Task[bool]:
        """Wait at most that many ns. True if the condition holds."""
        deadline = self.time + patience
        while not condition() and self.time < deadline:
            yield
        return bool(condition())

    def ask(self, send: Callable[[], None], is_answer: Callable[[Any], bool]) -> Task[Any]:
        """Send until a message answers it. Returns that; None if none does."""
        answers: list[Any] = []

        def listen(message: Any) -> None:
            if is_answer(message):
                answers.append(message)

        self.listeners.append(listen)
        try:
            for _ in range(_ATTEMPTS):
                send()
                if (yield from self.wait_for(lambda: answers, RESEND_AFTER)):
                    return answers[-1]
        finally:
            self.listeners.remove(listen)
        return None

    def command(self, command: int, *params: float) -> Task[bool]:
        """A COMMAND_LONG. True if it is accepted."""
        values = [*params, *[0.0] * (7 - len(params))]
        answer = yield from self.ask(
            lambda: self.mavlink.command_long_send(*self.target, command, 0, *values),
            lambda message: message.get_type() == "COMMAND_ACK" and message.command == command,
        )
        return bool(answer and answer.result == mavlink.MAV_RESULT_ACCEPTED)

    def close(self) -> None:
        """Release the port."""
        self._socket.close()
