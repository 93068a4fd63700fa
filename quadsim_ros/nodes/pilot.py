"""Node `pilot`: a joystick in, shaped sticks out."""

import time
from typing import Any

from std_srvs.srv import Trigger

from quadsim_ros.control.pilot import Pilot
from quadsim_ros.nodes.convert.commands import sticks_message
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_finite,
    from_stamp,
    read_values,
)
from quadsim_ros.nodes.support.parameters import declare_settings, read_settings
from quadsim_ros.specs.joystick import JoystickMap, load_joystick
from quadsim_ros.stack.config import StackConfig

_SILENCE = 3.0  # s of wall time


def check_joy(message: Any, layout: JoystickMap, parameter: str) -> None:
    axes, buttons = layout.needs
    if len(message.axes) < axes or len(message.buttons) < buttons:
        raise BadMessageError(
            f"it has {len(message.axes)} axes and {len(message.buttons)} buttons; the map "
            f'"{layout.name}" needs {axes} and {buttons}. Choose another with {parameter}'
        )
    check_finite(message.axes)


class PilotNode(Follower):
    def __init__(self) -> None:
        super().__init__("pilot")
        settings = read_settings(self)
        declare_settings(self, settings)
        self._map = load_joystick(settings.joystick)
        self._heard_at, self._has_complained = time.monotonic(), False

        self.publisher("pilot/command")

        self.subscribe("controller/status", self._on_controller)
        self.subscribe("joy", self._on_joy)
        self._reset = self.create_client(Trigger, "sim/reset")

    def restart(self, config: StackConfig) -> None:
        self._pilot = Pilot(self._map, config.vehicle, config.site.gravity)
        self._stamp, self._vehicle_armed = config.epoch, False

    def housekeeping(self) -> None:
        super().housekeeping()
        if not self._has_complained and time.monotonic() - self._heard_at > _SILENCE:
            self._has_complained = True
            self.get_logger().warning(
                f"no joystick is heard on {self.resolve_topic_name('joy')}; is it plugged in, and "
                f"is `ros2 run joy {self._map.driver}` running?"
            )

    def _on_controller(self, message: Any) -> None:
        stamp = from_stamp(message.header.stamp)
        if self.is_of_this_flight(stamp):
            self._vehicle_armed = read_values(message, "armed")["armed"] == "1"
            self.ticking, self._stamp = True, stamp

    def _on_joy(self, message: Any) -> None:
        check_joy(message, self._map, "pilot.joystick")
        self._heard_at, self._has_complained = time.monotonic(), False
        if not self.ticking:
            return
        pilot, was_acro = self._pilot, self._pilot.acro
        sticks = pilot.update(message.axes, message.buttons, self._vehicle_armed)
        self.publisher("pilot/command").publish(sticks_message(sticks, self._stamp))
        if sticks.acro != was_acro:
            self.get_logger().info("acro" if sticks.acro else "self-level")
        while pilot.messages:
            self.get_logger().warning(pilot.messages.pop())
        if pilot.wants_reset:
            self._reset.call_async(Trigger.Request())
