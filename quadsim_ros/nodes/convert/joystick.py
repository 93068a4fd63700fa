"""The topic `joy`, for the pilot node and for Betaflight's radio."""

from collections.abc import Callable
from typing import Any

from std_srvs.srv import Trigger

from quadsim_ros.control.pilot import Pilot
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.messages import BadMessageError, check_finite
from quadsim_ros.specs.joystick import load_joystick


class JoystickListener:
    """Gives `on_joy` each message that suits the map `name`, a preset or a file."""

    def __init__(self, node: StackNode, name: str, on_joy: Callable[[Any], None]) -> None:
        self._node, self._on_joy, self.map = node, on_joy, load_joystick(name)
        self._has_complained = False
        self._reset = node.create_client(Trigger, "sim/reset")
        node.subscribe("joy", self._on_message)

    def act_for(self, pilot: Pilot) -> None:
        """After the pilot's update: log its messages, and call sim/reset if it asks."""
        while pilot.messages:
            self._node.log.warning(pilot.messages.pop())
        if pilot.wants_reset:
            self._reset.call_async(Trigger.Request())

    def complain_of_silence(self) -> None:
        """Warn that no joystick is heard, once until one is."""
        if not self._has_complained:
            self._has_complained = True
            self._node.log.warning(
                f"no joystick is heard on {self._node.resolve_topic_name('joy')}; is it plugged "
                f"in, and is `ros2 run joy {self.map.driver}` running?"
            )

    def _on_message(self, message: Any) -> None:
        (axes, buttons), parameter = self.map.needs, f"{self._node.role}.joystick"
        if len(message.axes) < axes or len(message.buttons) < buttons:
            raise BadMessageError(
                f"it has {len(message.axes)} axes and {len(message.buttons)} buttons; the map "
                f'"{self.map.name}" needs {axes} and {buttons}. Choose another with {parameter}'
            )
        check_finite(message.axes)
        self._has_complained = False
        self._on_joy(message)
