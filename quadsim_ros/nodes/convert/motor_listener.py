"""The simulator's three motor topics, as one MOTOR_COMMAND."""

import functools
import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np

from quadsim_ros.kernel import Records
from quadsim_ros.nodes.convert.tick_messages import RotorReader
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.cdr_templates import stamp_of
from quadsim_ros.nodes.support.messages import from_stamp, per_rotor
from quadsim_ros.physics.state import MOTOR_COMMAND
from quadsim_ros.stack.topics import MOTOR_FIELDS


class MotorListener:
    """Keeps the command that acts in `records`: speeds in rad/s, or throttles."""

    def __init__(
        self, node: StackNode, records: Records, admits: Callable[[int], bool], held: bool = False
    ) -> None:
        """`admits` says whether a well-formed command with that stamp counts.

        With `held`, the newest command acts only after `release`.
        """
        self.records, self._admits = records, admits
        self._newest = np.zeros(1, MOTOR_COMMAND) if held else self.records
        self._values = self._newest["values"][0]
        for topic, field in MOTOR_FIELDS.items():
            node.subscribe(topic, functools.partial(self._on_joints, field), raw=True)
        if importlib.util.find_spec("actuator_msgs"):
            node.subscribe("command/motor_speed", self._on_actuators)

    def restart(self, rotor_count: int, speed: float | tuple[float, ...]) -> None:
        """Expect that many rotors, and command them to `speed`, in rad/s: one, or one each."""
        self._rotor_count = rotor_count
        self._readers = {field: RotorReader(field, rotor_count) for field in MOTOR_FIELDS.values()}
        self.records["throttle"], self.records["values"][:, :rotor_count] = False, speed

    def release(self) -> None:
        """Let the newest held command act."""
        self.records[:] = self._newest

    def _on_joints(self, field: str, data: bytes) -> None:
        self._take(stamp_of(data), self._readers[field].read(data), field == "effort")

    def _on_actuators(self, message: Any) -> None:
        values = per_rotor(message, "velocity", self._rotor_count)
        self._take(from_stamp(message.header.stamp), values, False)

    def _take(self, stamp: int, values: list[float], throttle: bool) -> None:
        if self._admits(stamp):
            self._newest["throttle"] = throttle
            self._values[: len(values)] = values
