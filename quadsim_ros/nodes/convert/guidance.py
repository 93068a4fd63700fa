"""mission/setpoint and mission/status: writing them, and pairing them up again by stamp."""

import itertools
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Transform, Twist
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from quadsim_ros.bags.cdr import Cursor
from quadsim_ros.control.reference import GUIDANCE, GUIDANCE_LEVELS, POINT
from quadsim_ros.formats.limits import MAX_ROTORS
from quadsim_ros.kernel import NANOSECONDS, Floats, Record, Records
from quadsim_ros.maths.vectors import ZERO
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.cdr_templates import (
    FieldReader,
    Locate,
    Memo,
    MessageTemplate,
    stamp_of,
)
from quadsim_ros.nodes.support.from_content import restamper
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_finite,
    check_simulation_time,
    check_world_frame,
    from_stamp,
    header,
    read_values,
    set_xyz,
    set_xyzw,
    unit,
    xyz,
    xyzw,
)
from quadsim_ros.stack.messages.guidance import mission_status, status_key


def blank_trajectory(body_frame: str, length: int) -> MultiDOFJointTrajectory:
    """A message with that many points, each with a transform, a velocity and an acceleration."""
    points = [
        MultiDOFJointTrajectoryPoint(
            transforms=[Transform()], velocities=[Twist()], accelerations=[Twist()]
        )
        for _ in range(length)
    ]
    return MultiDOFJointTrajectory(joint_names=[body_frame], points=points)


def fill_trajectory(message: Any, points: Any, epoch: int, frame: str) -> None:
    """Write POINTs into a blank trajectory, stamped with the first."""
    start = int(points[0]["time"])
    message.header = header(epoch + start, frame)
    for target, point in zip(message.points, points, strict=True):
        offset = target.time_from_start
        offset.sec, offset.nanosec = divmod(int(point["time"]) - start, NANOSECONDS)
        set_xyz(target.transforms[0].translation, point["position"].tolist())
        set_xyzw(target.transforms[0].rotation, point["orientation"].tolist())
        set_xyz(target.velocities[0].linear, point["velocity"].tolist())
        target.velocities[0].angular.z = float(point["yaw_rate"])
        set_xyz(target.accelerations[0].linear, point["acceleration"].tolist())


def read_trajectory(message: Any, start: int, world: str) -> Records:
    """POINTs timed from `start`. A velocity or acceleration that is left out is zero."""
    check_world_frame(message, world)
    if not message.points or not all(point.transforms for point in message.points):
        raise BadMessageError("it needs at least one point, each with a transform")
    rows = [
        (
            start + from_stamp(point.time_from_start),
            xyz(point.transforms[0].translation),
            xyzw(point.transforms[0].rotation),
            xyz(point.velocities[0].linear) if point.velocities else ZERO,
            xyz(point.velocities[0].angular)[2] if point.velocities else 0.0,
            xyz(point.accelerations[0].linear) if point.accelerations else ZERO,
        )
        for point in message.points
    ]
    if any(later[0] <= earlier[0] for earlier, later in itertools.pairwise(rows)):
        raise BadMessageError("time_from_start must rise from point to point")
    return np.array(rows, dtype=POINT)


def _point_numbers(cursor: Cursor) -> list[int]:
    """In the order of a POINT's fields after its time."""
    for _ in range(cursor.count()):
        cursor.skip_string()
    places: list[int] = []
    for _ in range(cursor.count()):
        places += cursor.numbers(7 * cursor.count())[:7]
        twist = cursor.numbers(6 * cursor.count())
        places += [*twist[:3], twist[5], *cursor.numbers(6 * cursor.count())[:3]]
        cursor.constant(2)  # time_from_start
    return places


def _pair_of(guidance: Records) -> tuple[Any, Floats]:
    """Views of `now` and `next`: their times, and the rest."""
    points = guidance.view(np.uint8)[: 2 * POINT.itemsize]
    return points.view(np.int64).reshape(2, -1)[:, 0], points.view(float).reshape(2, -1)[:, 1:]


class GuidanceWriter:
    """Serialises one GUIDANCE record as it changes."""

    def __init__(self, body_frame: str, guidance: Record, rotor_count: int) -> None:
        self._body_frame, self._guidance, self._rotor_count = body_frame, guidance, rotor_count
        self._times, self._numbers = _pair_of(np.frombuffer(guidance.data, GUIDANCE))
        self._period, self._status = -1, restamper("mission/status")

    def setpoint(self, epoch: int, frame: str) -> bytes:
        """mission/setpoint as bytes: the points `now` and `next`."""
        now, following = self._times.tolist()
        if following - now != self._period:
            self._period, blank = following - now, blank_trajectory(self._body_frame, 2)
            fill_trajectory(blank, (self._guidance["now"], self._guidance["next"]), epoch, frame)
            self._template = MessageTemplate(blank, _point_numbers)
        return self._template.filled(epoch + now, self._numbers.ravel())

    def status(self, stamp: int, state: str, off_track: str, in_command: str) -> bytes:
        """mission/status as bytes."""
        guidance, words = self._guidance, (state, off_track, in_command)
        key = words, status_key(guidance)
        return self._status.stamped(stamp, key, mission_status, guidance, self._rotor_count, *words)


def _read_status(message: Any) -> tuple[str, str, dict[str, Any]]:
    values = read_values(message, "state", "armed", "level", "failsafe", "resumes")
    try:
        throttles = [float(value) for key, value in values.items() if key.startswith("rotor")]
        check_finite(throttles)
        fields = {
            "armed": values["armed"] == "1",
            "finished": values["state"] == "completed",
            "failsafe": values["failsafe"] == "1",
            "landing": values["state"] == "land",
            "level": GUIDANCE_LEVELS.index(values["level"]),
            "resumes": int(values["resumes"][:18]),
            "throttles": (throttles + [0.0] * MAX_ROTORS)[:MAX_ROTORS],
        }
    except ValueError as error:
        raise BadMessageError(str(error)) from None
    return values["state"], values.get("off_track", ""), fields


class GuidanceListener:
    """Keeps the newest setpoint and status that share a stamp, in one GUIDANCE that it is given."""

    def __init__(self, node: StackNode, records: Records) -> None:
        self._node, self.records = node, records
        self._times, self._numbers = _pair_of(self.records)
        self._field_reader = FieldReader(MultiDOFJointTrajectory, self._learn)
        self._statuses = Memo(DiagnosticArray, _read_status)
        self.restart(0)
        node.subscribe("mission/setpoint", self._on_setpoint, raw=True)
        node.subscribe("mission/status", self._on_status, raw=True)

    def restart(self, epoch: int) -> None:
        """Forget all guidance, and ignore any from before the stamp `epoch`."""
        self.records[:] = np.zeros(1, GUIDANCE)
        self.state = self.off_track = ""
        self.began = self.valid_until = -1  # stamps
        self._epoch = epoch
        self._setpoint: tuple[int, list[int], list[float]] | None = None
        self._status: tuple[int, str, str, dict[str, Any]] | None = None
        self._fields: dict[str, Any] = {}

    def _learn(self, message: Any) -> Locate:
        points = message.points
        if len(points) != 2 or not all(p.velocities and p.accelerations for p in points):
            raise BadMessageError(
                "a setpoint has two points, now and when the next is due, "
                "each with a velocity and an acceleration"
            )
        times = read_trajectory(message, 0, self._node.world_frame)["time"]
        self._offsets: list[int] = times.tolist()
        return _point_numbers

    def _on_setpoint(self, data: bytes) -> None:
        values = self._field_reader.values(data).tolist()
        check_finite(values)
        for start in (3, 3 + len(values) // 2):
            values[start : start + 4] = unit(values[start : start + 4])
        self._setpoint = stamp_of(data), self._offsets, values
        self._pair_up()

    def _on_status(self, data: bytes) -> None:
        self._status = stamp_of(data), *self._statuses.content(data)
        self._pair_up()

    def _pair_up(self) -> None:
        if not self._setpoint or not self._status:
            return
        stamp, offsets, values = self._setpoint
        status_stamp, state, off_track, fields = self._status
        if stamp != status_stamp or stamp < self._epoch:
            return
        check_simulation_time(stamp)
        self._times[:] = [stamp - self._epoch + offset for offset in offsets]
        self._numbers.flat[:] = values
        if fields is not self._fields:
            self._fields = fields
            for name, value in fields.items():
                self.records[name] = value
        self.state, self.off_track = state, off_track
        self.began, self.valid_until = stamp, stamp + offsets[1]
