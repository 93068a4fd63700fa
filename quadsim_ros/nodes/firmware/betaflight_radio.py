"""The bridge's transmitter: `joy` in, Betaflight's channels out."""

from typing import Any

from quadsim_ros.autopilots.betaflight import radio
from quadsim_ros.control.pilot import Pilot
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.convert.joystick import JoystickListener
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.specs.settings import BetaflightSettings
from quadsim_ros.stack.config import StackConfig

# All of simulated time.
_SIGNAL_TIMEOUT = NANOSECONDS // 2
_ARMING_TIMEOUT = NANOSECONDS
_COMPLAIN_AFTER = 3 * NANOSECONDS


class Radio:
    """Keeps the pilot's sticks and switches. All times are stamps, in ns."""

    def __init__(self, node: StackNode, settings: BetaflightSettings) -> None:
        self._log, self._version = node.log, settings.version
        self._pilot: Pilot | None = None
        self._joystick = JoystickListener(node, settings.joystick, self._on_joy)

    def restart(self, config: StackConfig) -> None:
        """Begin with a disarmed pilot, and find the throttle of a centred stick."""
        vehicle, gravity = config.vehicle, config.site.gravity
        self._pilot = Pilot(self._joystick.map, vehicle, gravity)
        hover = radio.hover_pulse(self._version, vehicle, gravity)
        self._centre = hover if self._joystick.map.hover_at_centre else radio.CENTRE
        self._stamp = self._heard_at = self._agreed_at = config.epoch

    def disarm(self) -> None:
        """Lower the arming switch."""
        if self._pilot:
            self._pilot.armed = False

    def channels(self, stamp: int) -> tuple[int, ...]:
        """The RC pulses to send, in µs. A silent joystick is a lost signal, if armed."""
        self._stamp, pilot = stamp, self._pilot
        if pilot is None or stamp - self._heard_at > _SIGNAL_TIMEOUT:
            return radio.SIGNAL_LOST if pilot and pilot.armed else radio.AT_REST
        return radio.channels(
            pilot.deflections, armed=pilot.armed, acro=pilot.acro, centre_throttle=self._centre
        )

    def explain(self, stamp: int, is_armed: bool) -> None:
        """Say why nothing flies. A switch that the firmware does not follow is lowered."""
        if is_armed or not (self._pilot and self._pilot.armed):
            self._agreed_at = stamp
        elif stamp - self._agreed_at > _ARMING_TIMEOUT:
            self.disarm()
            self._log.warning(
                "Betaflight is not armed; try again. It needs betaflight.cli, 5 s since its start "
                "and the throttle at its lowest; `status` in its CLI lists what is in the way"
            )
        if stamp - self._heard_at > _COMPLAIN_AFTER:
            self._joystick.complain_of_silence()

    def _on_joy(self, message: Any) -> None:
        if pilot := self._pilot:
            self._heard_at = self._stamp
            pilot.update(message.axes, message.buttons, pilot.armed)
            self._joystick.act_for(pilot)
