"""Node `betaflight`: sensors and sticks out to Betaflight's SITL build, its motors back in."""

import contextlib
import select
import socket
import time
from typing import Any

from sensor_msgs.msg import JointState

from quadsim_ros.autopilots.betaflight import packets
from quadsim_ros.autopilots.betaflight.limits import check_timing
from quadsim_ros.autopilots.betaflight.mixers import mixer_for
from quadsim_ros.autopilots.betaflight.pacing import Pacing
from quadsim_ros.errors import InputError
from quadsim_ros.events import WARNING
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import Quaternion, to_world
from quadsim_ros.nodes.firmware.betaflight_radio import Radio
from quadsim_ros.nodes.firmware.dropped_packets import DroppedPackets
from quadsim_ros.nodes.support.base import POLL_PERIOD
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import (
    check_finite,
    from_stamp,
    header,
    json_object,
    motion_in,
    xyz,
)
from quadsim_ros.nodes.support.parameters import take_settings
from quadsim_ros.sensors.imu import Imu
from quadsim_ros.specs.presets import config_folder
from quadsim_ros.specs.settings import BetaflightSettings
from quadsim_ros.stack.config import StackConfig

_ANSWER_WAIT = 0.001  # s on the socket at a time, since topics cannot be waited for with it
_MOST_AT_ONCE = 64  # packets, so that a flood cannot starve the topics
_EXPLAIN_EVERY = 15.0  # s of wall time
_MUTE = (
    "Betaflight runs, but drives no motors. If its settings are right, a busy computer held it up "
    "as it booted: start it again"
)


def _address_of(host: str) -> str:
    try:
        return socket.gethostbyname(host)
    except (OSError, UnicodeError):
        raise InputError(f'betaflight.firmware_host: "{host}" is no IPv4 address or host') from None


def _waiting_packets(source: socket.socket) -> list[bytes]:
    found: list[bytes] = []
    with contextlib.suppress(BlockingIOError, ConnectionError):
        while len(found) < _MOST_AT_ONCE:
            found.append(source.recv(2048))
    return found


class BetaflightNode(Follower):
    """Bridges to Betaflight over UDP. The firmware runs on wall time, so there is no lockstep."""

    def __init__(self) -> None:
        super().__init__("betaflight")
        self._settings: BetaflightSettings = take_settings(self)
        self._ports = packets.ports_of(self._settings.instance)
        self._host = _address_of(self._settings.firmware_host)
        self._socket, self._echoes = self._bind(self._ports.motors), self._bind(self._ports.echo)
        self._pacing, self._dropped = Pacing(), DroppedPackets(self)
        self._radio = Radio(self, self._settings)
        self._stamp, self._speed, self._pressure = 0, 1.0, 101325.0
        self._is_connected, self._explain_at = False, time.monotonic() + 1.0

        self._motors = self.publisher("command/motor_throttle")
        self.subscribe("sim/settings", self._on_timing, latched=True)
        self.subscribe("imu/data", self._on_imu)
        self.subscribe("pressure", self._on_pressure)
        self.subscribe("odom", self._on_odometry)

    def _bind(self, port: int) -> socket.socket:
        host, bound = self._settings.host, socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        bound.setblocking(False)
        try:
            bound.bind((host, port))
        except (OSError, TypeError) as error:
            raise InputError(
                f"betaflight: cannot listen on UDP {host}:{port} ({error}); "
                "stop what holds it, or change betaflight.host or betaflight.instance"
            ) from None
        return bound

    def restart(self, config: StackConfig) -> None:
        """Fit the mixer and the radio to the vehicle, and forget the last state."""
        self._mixer, self._outputs = mixer_for(config.vehicle)
        self._mounting = config.vehicle.sensors.effective(Imu).mounting
        self._pacing.restart(config.timing.tick, self._speed)
        self._radio.restart(config)
        self._stamp, self._is_armed = config.epoch, False
        self._inertial: tuple[Vector, Vector] | None = None
        self._motion: tuple[Quaternion, Vector, Vector]
        self._throttles: list[float] = []

    def act(self) -> float:
        """Take the firmware's answers, and send it the newest state when that is due."""
        now = time.monotonic()
        if self._pacing.expects_answer(now):
            select.select([self._socket], [], [], _ANSWER_WAIT)
        self._receive()
        if not (self.ticking and self.config and self._inertial):
            return POLL_PERIOD
        if (now := time.monotonic()) >= self._pacing.due_at():
            site, (rates, force) = self.config.site, self._inertial
            state = packets.State(rates, force, *self._motion, self._pressure)
            version, stamp = self._settings.version, self._pacing.advance(now)
            packet = packets.state_packet(version, stamp, state, site.origin, site.position)
            self._send(packet, self._ports.state)
        return 0.0 if self._pacing.expects_answer(now) else max(self._pacing.due_at() - now, 0.0)

    def housekeeping(self) -> None:
        """Notice a firmware that is lost or drives no motors, and say what it waits for."""
        super().housekeeping()
        if _waiting_packets(self._echoes) and self._pacing.is_probing:
            self._pacing.note_echo()
            if self._pacing.is_mute:
                self.warn_rarely("mute", _MUTE)
        if self._is_connected and self._pacing.is_lost:
            self._is_connected, self._is_armed, self._throttles = False, False, []
            self._radio.disarm()
            self.tell(self._stamp, "firmware_lost", "Betaflight does not answer", WARNING)
        if not self._is_connected and self.config and time.monotonic() >= self._explain_at:
            self._explain_at = time.monotonic() + _EXPLAIN_EVERY
            self.log.info(
                f"waiting for Betaflight {self._settings.version} on UDP {self._host}:"
                f"{self._ports.state}. Start betaflight_SITL.elf in the folder of an eeprom.bin "
                f"that holds {config_folder() / 'betaflight.cli'}, with `{self._mixer.setup}`; "
                "docs/betaflight.md shows how"
            )
        if self._is_connected:
            self._radio.explain(self._stamp, self._is_armed)
        self._dropped.report(self._stamp, "connected" if self._is_connected else "waiting")

    def _send(self, packet: bytes, port: int) -> None:
        try:
            self._socket.sendto(packet, (self._host, port))
        except OSError as error:
            self.warn_rarely(
                "send", f"cannot send to {self._host}:{port} ({error}); is betaflight.host right?"
            )

    def _receive(self) -> None:
        throttles = None
        for packet in _waiting_packets(self._socket):
            try:
                throttles = self._in_our_order(packet) or throttles
            except ValueError as error:
                self._dropped.add(str(error))
        if throttles:
            self._on_answer(throttles)

    def _in_our_order(self, packet: bytes) -> list[float]:
        throttles = packets.read_throttles(packet)
        if not self.ticking:
            return []
        if len(throttles) != len(self._outputs):
            raise ValueError(
                f"it drives {len(throttles)} motors, and the vehicle has {len(self._outputs)}; "
                f"give the firmware `{self._mixer.setup}`"
            )
        return [throttles[output] for output in self._outputs]

    def _on_answer(self, throttles: list[float]) -> None:
        self._pacing.note_answer(time.monotonic())
        self._throttles = throttles
        self._command_motors()
        # Only in reply: channels that reach 4.5.5 while it boots leave it deaf for good.
        channels = self._radio.channels(self._stamp)
        self._send(packets.channels_packet(self._pacing.time, channels), self._ports.channels)
        if not self._is_connected:
            self._is_connected = True
            self.tell(self._stamp, "firmware_connected", "Betaflight answers")
        # No packet says so, but armed motors idle.
        if any(throttles) != self._is_armed:
            self._is_armed = not self._is_armed
            self.tell(self._stamp, "armed" if self._is_armed else "disarmed", "by Betaflight")

    def _command_motors(self) -> None:
        self._motors.publish(JointState(header=header(self._stamp), effort=self._throttles))

    def _on_timing(self, message: Any) -> None:
        """The speed can be changed in flight, where it can only be warned of."""
        try:
            simulator = json_object(message.data)["simulator"]
            speed, tick = simulator["real_time_factor"], simulator["tick"]
            check_timing(lockstep=simulator["lockstep"], speed=speed, tick=tick)
        except InputError as error:
            self.log.warning(str(error))
        except (ValueError, KeyError, TypeError):
            pass  # the follower has said so
        else:
            self._speed = speed
            self._pacing.restart(tick, speed)

    def _on_imu(self, message: Any) -> None:
        if self.is_of_this_flight(from_stamp(message.header.stamp)):
            rates, force = xyz(message.angular_velocity), xyz(message.linear_acceleration)
            self._inertial = to_world(self._mounting, rates), to_world(self._mounting, force)

    def _on_pressure(self, message: Any) -> None:
        check_finite([message.fluid_pressure])
        self._pressure = message.fluid_pressure

    def _on_odometry(self, message: Any) -> None:
        stamp = from_stamp(message.header.stamp)
        if not self.is_of_this_flight(stamp) or stamp < self._stamp:
            return
        self._motion = motion_in(message)
        if stamp > self._stamp or not self.ticking:
            self._stamp, self.ticking = stamp, True
            self._pacing.note_state(time.monotonic(), stamp / NANOSECONDS)
        elif self._throttles:  # a tick comes again if the simulator has missed the answer
            self._command_motors()
