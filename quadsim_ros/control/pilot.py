"""Reads a joystick through its map: dead zone, rates, throttle curve, and the buttons."""

import math
from collections.abc import Sequence

from quadsim_ros.control.sticks import Sticks
from quadsim_ros.maths.vectors import clamp
from quadsim_ros.specs.joystick import JoystickMap, Stick, Switch
from quadsim_ros.specs.vehicle import Vehicle

_LOW_THROTTLE = -0.9


def shaped_rate(stick: float, linear: float, expo: float) -> float:
    """Body rate in rad/s for a stick in [-1, 1]: gentle at the centre, linear + expo at an end."""
    return linear * stick + expo * stick * abs(stick)


class Pilot:
    """The state of a joystick's switches. `messages` collects what the pilot should be told."""

    def __init__(self, layout: JoystickMap, vehicle: Vehicle, gravity: float) -> None:
        self._map = layout
        self._hover_share = min(vehicle.mass * gravity / vehicle.full_thrust, 1.0)
        self.engaged = self.armed = False
        self.acro = layout.start_in_acro
        self.wants_reset = False
        self.deflections = (0.0, 0.0, 0.0, -1.0)  # roll, pitch, yaw and throttle, before shaping
        self.messages: list[str] = []
        self._was_on: dict[str, bool] = {}

    def update(self, axes: Sequence[float], buttons: Sequence[int], vehicle_armed: bool) -> Sticks:
        """Read one joystick message. On taking control the pilot inherits `vehicle_armed`."""
        layout = self._map
        self.acro = self._switched("mode", self.acro, axes, buttons)
        self.wants_reset = self._switched("reset", False, axes, buttons)
        if not self.engaged:
            self.armed = vehicle_armed
        self.engaged = self._switched("control", self.engaged, axes, buttons)
        throttle = self._read(layout.throttle, axes, centred=layout.hover_at_centre)
        armed = self._switched("arm", self.armed, axes, buttons)
        if armed and not self.armed and throttle > _LOW_THROTTLE:
            self.messages.append("not armed: lower the throttle first")
        elif armed != self.armed:
            self.armed, self.engaged = armed, True

        sticks = [self._read(stick, axes) for stick in (layout.roll, layout.pitch, layout.yaw)]
        self.deflections = (sticks[0], sticks[1], sticks[2], throttle)
        roll, pitch, yaw = map(shaped_rate, sticks, layout.rate, layout.expo)
        if not self.acro:
            # A stick in its corner banks no further than at its edge.
            bank = math.radians(layout.max_bank_deg) / max(math.hypot(*sticks[:2]), 1.0)
            roll, pitch = sticks[0] * bank, sticks[1] * bank
        thrust = self._thrust_share(throttle)
        return Sticks(roll, pitch, yaw, thrust, self.engaged, self.armed, self.acro)

    def _thrust_share(self, stick: float) -> float:
        if not self._map.hover_at_centre:
            return (stick + 1) / 2
        hover = self._hover_share
        return hover + stick * (1 - hover if stick > 0 else hover)

    def _read(self, stick: Stick, axes: Sequence[float], centred: bool = True) -> float:
        value = clamp(stick.sign * axes[stick.axis], -1.0, 1.0)
        zone = self._map.dead_zone if centred else 0.0
        return math.copysign(max(abs(value) - zone, 0.0) / (1 - zone), value)

    def _switched(
        self, name: str, state: bool, axes: Sequence[float], buttons: Sequence[int]
    ) -> bool:
        """A button toggles when pressed; a switch sets when moved. Neither acts on first sight."""
        switch: Switch | None = getattr(self._map, name)
        if switch is None:
            return state
        if switch.button is not None:
            on = bool(buttons[switch.button])
        else:
            on = switch.sign * axes[switch.axis or 0] > 0.3
        was_on, self._was_on[name] = self._was_on.get(name), on
        if switch.button is not None:
            return not state if on and was_on is False else state
        if was_on is None:
            return on if name == "mode" else state
        return on if on != was_on else state
