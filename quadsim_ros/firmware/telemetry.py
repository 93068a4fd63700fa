"""The vehicle as its firmware tells of it, in the world's frame, and the events in that."""

import math
import re
from collections import deque
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from quadsim_ros.autopilots.frames import to_frd, to_ned
from quadsim_ros.events import ERROR, INFO, WARNING, Event
from quadsim_ros.firmware.connection import Connection
from quadsim_ros.firmware.dialect import Mode
from quadsim_ros.firmware.earth import Earth
from quadsim_ros.firmware.job import FirmwareJob
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import from_roll_pitch_yaw, heading, to_body
from quadsim_ros.maths.vectors import ZERO, add, add_scaled, per_axis, subtract
from quadsim_ros.physics.readings import ODOMETRY

_STALE_AFTER = NANOSECONDS // 2
_REPEAT_AFTER = 30 * NANOSECONDS  # a text that comes again sooner is no new event
_TEXT_LENGTH = 50  # of a STATUSTEXT; a full one may go on in the next
_FAILSAFE_STATES = (mavlink.MAV_STATE_CRITICAL, mavlink.MAV_STATE_EMERGENCY)
_OF_ARMING = re.compile(r"pre-?(arm|flight)|^arm|denied|reject|mission|mode", re.IGNORECASE)


class Telemetry:
    """Listens to a connection.

    Until the first arming, the firmware's frames are held so that the vehicle is at its start.
    """

    def __init__(self, connection: Connection, job: FirmwareJob) -> None:
        self._connection, self._dialect, self._start = connection, job.dialect, job.site.position
        self._scale, self._shift = job.earth.scale, self._start
        self._latest: dict[str, tuple[int, Any]] = {}
        self._told: dict[str, int] = {}
        self._chunks: list[Any] = []  # of a status text
        self._fix = job.site.origin.geodetic
        self._earth: Earth | None = None
        self._has_gnss = job.navigation.has_gnss
        self.armed = self.has_armed = self.has_failed_safe = False
        self.position, self.velocity = self._start, ZERO
        self.yaw = heading(job.site.orientation)
        self.complaints: deque[str] = deque(maxlen=3)  # its latest reasons not to fly
        self.events: list[Event] = []
        self.estimate = np.zeros(1, ODOMETRY)[0]
        connection.listeners.append(self._on_message)

    def fresh(self, kind: str) -> Any:
        """The newest message of that kind, unless it is stale."""
        time, message = self._latest.get(kind, (0, None))
        return message if self._connection.time - time <= _STALE_AFTER else None

    def age(self, kind: str) -> float:
        """Of the newest message of that kind, in s."""
        return (self._connection.time - self._latest[kind][0]) / NANOSECONDS

    def is_in(self, mode: Mode) -> bool:
        """Whether its last heartbeat showed that mode."""
        return self._custom_mode == self._dialect.custom_mode(mode)

    @property
    def mode(self) -> str:
        """By the firmware's own name."""
        return "" if self._custom_mode is None else self._dialect.mode_name(self._custom_mode)

    @property
    def is_landed(self) -> bool:
        """Whether it takes itself to stand on the ground."""
        state = self.fresh("EXTENDED_SYS_STATE")
        return (
            not self.armed or not state or state.landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND
        )

    @property
    def passes_checks(self) -> bool:
        """Whether its arming checks pass, in the present mode."""
        return self._is_healthy(mavlink.MAV_SYS_STATUS_PREARM_CHECK)

    @property
    def is_lost(self) -> bool:
        """Whether it is in a failsafe without a position, so that its estimate only drifts."""
        has_position = self._is_healthy(mavlink.MAV_SYS_STATUS_SENSOR_XY_POSITION_CONTROL)
        return self.has_failed_safe and not has_position

    @property
    def earth(self) -> Earth:
        """With the start at the latitude and longitude that the firmware found for it."""
        if self._earth is None:
            self._earth = Earth(self._dialect, self._fix, self._start, self._has_gnss)
        return self._earth

    def to_world(self, north: float, east: float, down: float) -> Vector:
        """A place in the firmware's local frame."""
        return add(per_axis((east, north, -down), self._scale), self._shift)

    def to_local(self, place: Vector) -> Vector:
        """North, east and down, in the firmware's local frame."""
        x, y, z = subtract(place, self._shift)
        return to_ned((x / self._scale[0], y / self._scale[1], z))

    def update_estimate(self) -> bool:
        """Carry `position` and the ODOMETRY `estimate` to the present. False if it has none."""
        local, attitude = self.fresh("LOCAL_POSITION_NED"), self.fresh("ATTITUDE")
        if not (local and attitude):
            return False
        place = self.to_world(local.x, local.y, local.z)
        if not self.has_armed:
            self._shift, place = add(self._shift, subtract(self._start, place)), self._start
        self.velocity, self.yaw = (local.vy, local.vx, -local.vz), math.pi / 2 - attitude.yaw
        self.position = add_scaled(place, self.velocity, self.age("LOCAL_POSITION_NED"))
        orientation = from_roll_pitch_yaw(attitude.roll, -attitude.pitch, self.yaw)
        estimate = self.estimate
        estimate["position"], estimate["orientation"] = self.position, orientation
        estimate["velocity_body"] = to_body(orientation, self.velocity)
        estimate["rates"] = to_frd((attitude.rollspeed, attitude.pitchspeed, attitude.yawspeed))
        return True

    def report(self, kind: str, detail: str, level: int = INFO) -> None:
        """Add an event at the present time."""
        self.events.append(Event(self._connection.time / NANOSECONDS, kind, detail, level))

    def _is_healthy(self, bit: int) -> bool:
        status = self.fresh("SYS_STATUS")
        return bool(status and status.onboard_control_sensors_health & bit)

    @property
    def _custom_mode(self) -> int | None:
        return self._latest["HEARTBEAT"][1].custom_mode if "HEARTBEAT" in self._latest else None

    def _on_message(self, message: Any) -> None:
        kind, mode = message.get_type(), self._custom_mode
        self._latest[kind] = self._connection.time, message
        if kind == "HEARTBEAT":
            self._finish_text()
            self._on_heartbeat(message, mode)
        elif kind == "STATUSTEXT":
            self._on_text(message)
        elif kind == "GLOBAL_POSITION_INT" and not self.has_armed and (message.lat or message.lon):
            self._fix, self._earth = (message.lat / 1e7, message.lon / 1e7, message.alt / 1e3), None

    def _on_heartbeat(self, message: Any, mode_before: int | None) -> None:
        name = self._dialect.name
        if message.custom_mode != mode_before:
            self.report("firmware_mode", self.mode)
        if (armed := bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)) != self.armed:
            self.armed, self.has_armed = armed, True
            self.report("armed" if armed else "disarmed", name)
        if armed and message.system_status in _FAILSAFE_STATES and not self.has_failed_safe:
            self.has_failed_safe = True
            self.report("failsafe", f"{name} is in a failsafe, in mode {self.mode}", ERROR)

    def _on_text(self, message: Any) -> None:
        if not message.chunk_seq:
            self._finish_text()
        self._chunks.append(message)
        if len(message.text) < _TEXT_LENGTH:
            self._finish_text()

    def _finish_text(self) -> None:
        chunks, self._chunks, now = self._chunks, [], self._connection.time
        text = " ".join("".join(chunk.text for chunk in chunks).split())
        is_warning = text and chunks[0].severity <= mavlink.MAV_SEVERITY_WARNING
        if is_warning and _OF_ARMING.search(text) and text not in self.complaints:
            self.complaints.append(text)
        if text and now - self._told.get(text, -_REPEAT_AFTER) >= _REPEAT_AFTER:
            self._told[text] = now
            self.report("firmware_text", text, WARNING if is_warning else INFO)
