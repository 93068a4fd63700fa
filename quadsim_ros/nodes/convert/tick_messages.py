"""Where the numbers are in odometry and in a value per rotor, to write and read them as bytes."""

import array
import math
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

from quadsim_ros.bags.cdr import Cursor
from quadsim_ros.kernel import Floats, Record
from quadsim_ros.nodes.support.cdr_templates import FieldReader, Locate, MessageTemplate
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_finite,
    header,
    rotor_order,
    unit,
)
from quadsim_ros.physics.readings import FeedbackArray, read_variances
from quadsim_ros.stack.frames import rotor_names

STATE_SIZE = 13  # position, orientation, velocity and rates: the start of an ODOMETRY
_JOINT_FIELDS = ("position", "velocity", "effort")


def as_numbers(record: Record) -> Floats:
    """A view, for reading, of a record that holds only doubles."""
    return np.frombuffer(record.data)


def _state(cursor: Cursor) -> list[int]:
    cursor.skip_string()
    return [*cursor.numbers(7 + 36)[:7], *cursor.numbers(6 + 36)[:6]]


def _state_and_variances(cursor: Cursor) -> list[int]:
    cursor.skip_string()
    pose, pose_covariance, twist, twist_covariance = map(cursor.numbers, (7, 36, 6, 36))
    return [*pose, *twist, *pose_covariance[:15], *twist_covariance[:15]]


def odometry_template(body_frame: str, world_frame: str, with_variances: bool) -> MessageTemplate:
    """An Odometry's 13 numbers of state, and `with_variances` the first 15 of each covariance."""
    message = Odometry(header=header(0, world_frame), child_frame_id=body_frame)
    return MessageTemplate(message, _state_and_variances if with_variances else _state)


class OdometryReader:
    """Reads serialised Odometry into the first FEEDBACK record, and refuses a bad one."""

    def __init__(self, feedback: FeedbackArray, with_variances: bool) -> None:
        self._odometry, self._numbers = feedback[0]["odometry"], feedback["odometry"].view(float)
        locate = _state_and_variances if with_variances else _state
        self._field_reader = FieldReader(Odometry, lambda _: locate)

    def read(self, data: bytes) -> list[float]:
        """Fills the record. Returns the entries of the covariances that were read, if any."""
        values = self._field_reader.values(data).tolist()
        check_finite(values)
        values[3:7] = unit(values[3:7])
        self._numbers[:STATE_SIZE] = values[:STATE_SIZE]
        variances: list[float] = values[STATE_SIZE:]
        if variances:
            read_variances(variances[:15], variances[15:], self._odometry)
        return variances


def _joint_fields(cursor: Cursor) -> dict[str, range]:
    for _ in range(cursor.count()):
        cursor.skip_string()
    return {name: cursor.numbers(cursor.count()) for name in _JOINT_FIELDS}


def joints_template(frame: str, count: int, *fields: str) -> MessageTemplate:
    """A JointState for `count` rotors, whose numbers are those of the named fields."""
    values = {name: array.array("d", [0.0] * count) for name in fields}
    message = JointState(header=header(0, frame), name=rotor_names(count), **values)
    return MessageTemplate(
        message, lambda cursor: [at for each in _joint_fields(cursor).values() for at in each]
    )


class RotorReader:
    """Reads one field of a serialised JointState, in rotor order."""

    def __init__(self, field: str, count: int) -> None:
        self._field, self._count = field, count
        self._field_reader = FieldReader(JointState, self._learn)

    def _learn(self, message: Any) -> Locate:
        order = rotor_order(message, self._field, self._count)

        def locate(cursor: Cursor) -> list[int]:
            places = _joint_fields(cursor)[self._field]
            return [places[index] for index in order]

        return locate

    def read(self, data: bytes) -> list[float]:
        """A value per rotor. Raises BadMessageError for a wrong count or name, or a NaN."""
        values: list[float] = self._field_reader.values(data).tolist()
        if not all(map(math.isfinite, values)):
            raise BadMessageError(f"{self._field} holds NaN or infinity")
        return values
