"""Node `pilot`: a joystick in, shaped sticks out."""

import time
from typing import Any

from quadsim_ros.control.pilot import Pilot
from quadsim_ros.nodes.convert.commands import sticks_message
from quadsim_ros.nodes.convert.joystick import JoystickListener
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import from_stamp, read_values
from quadsim_ros.nodes.support.parameters import take_settings
from quadsim_ros.stack.config import StackConfig

_SILENCE = 3.0  # s of wall time


class PilotNode(Follower):
    """Publishes pilot/command for each message on `joy`, once the controller runs."""

    def __init__(self) -> None:
        super().__init__("pilot")
        settings = take_settings(self)
        self._heard_at = time.monotonic()
        self.publisher("pilot/command")
        self.subscribe("controller/status", self._on_controller)
        self._joystick = JoystickListener(self, settings.joystick, self._on_joy)

    def restart(self, config: StackConfig) -> None:
        """Shape the sticks for this vehicle, and begin disarmed."""
        self._pilot = Pilot(self._joystick.map, config.vehicle, config.site.gravity)
        self._stamp, self._vehicle_armed = config.epoch, False

    def housekeeping(self) -> None:
        """Warn if no joystick has been heard for a while."""
        super().housekeeping()
        if time.monotonic() - self._heard_at > _SILENCE:
            self._joystick.complain_of_silence()

    def _on_controller(self, message: Any) -> None:
        stamp = from_stamp(message.header.stamp)
        if self.is_of_this_flight(stamp):
            self._vehicle_armed = read_values(message, "armed")["armed"] == "1"
            self.ticking, self._stamp = True, stamp

    def _on_joy(self, message: Any) -> None:
        self._heard_at = time.monotonic()
        if not self.ticking:
            return
        pilot, was_acro = self._pilot, self._pilot.acro
        sticks = pilot.update(message.axes, message.buttons, self._vehicle_armed)
        self.publisher("pilot/command").publish(sticks_message(sticks, self._stamp))
        if sticks.acro != was_acro:
            self.log.info("acro" if sticks.acro else "self-level")
        self._joystick.act_for(pilot)
