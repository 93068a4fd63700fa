"""The operator's controls, and those of time."""

import cmath
import functools
import math
import time
from typing import Any

from quadsim_ros.deck import readouts
from quadsim_ros.deck.boxes import UNLIMITED
from quadsim_ros.deck.live.context import PanelContext
from quadsim_ros.deck.live.status import goal_refusal_of, refusal_of
from quadsim_ros.deck.live.vehicle_state import Remote
from quadsim_ros.maths.vectors import clamp
from quadsim_ros.specs.settings import OperatorSettings

_SERVICES = {"Take off": "takeoff", "Hold": "hold", "Land": "land", "Disarm": "disarm"}
_RESUME = "Back to the programme"
_TARGETS = {"x, east": 0.1, "y, north": 0.1, "Altitude": 0.1, "Yaw": 1.0}  # each slider's step
_SPEEDS = {"0.1x": 0.1, "0.25x": 0.25, "0.5x": 0.5, "1x": 1.0, "2x": 2.0, "5x": 5.0, "max": 0.0}
_STEP, _TURN = 0.5, 15.0  # m, deg
# Forward, left, up and yaw. W, A, S, D and the arrows belong to the 3D camera.
_NUDGES: dict[Any, tuple[str, tuple[float, ...]]] = {
    "I": ("forward", (_STEP, 0, 0, 0)),
    "K": ("back", (-_STEP, 0, 0, 0)),
    "J": ("left", (0, _STEP, 0, 0)),
    "L": ("right", (0, -_STEP, 0, 0)),
    "R": ("up", (0, 0, _STEP, 0)),
    "F": ("down", (0, 0, -_STEP, 0)),
    "U": ("anticlockwise", (0, 0, 0, _TURN)),
    "O": ("clockwise", (0, 0, 0, -_TURN)),
}
_KEYS = "Keys: I K forward and back, J L sideways, R F up and down, U O turn, P pause."
_GOAL_ARRIVES = 1.0  # s of wall time
_ROUND_OFF = 1e-6  # m


class FlyingPanel:
    """The tab that commands the vehicle and the clock, with its keys and the latest events."""

    def __init__(self, context: PanelContext) -> None:
        self._context, gui = context, context.gui
        self._goal: list[float] | None = None  # x, y, altitude, yaw in degrees
        self._goal_sent_at, self._goal_owner = -math.inf, context.remote
        context.when(gui.add_button_group("Vehicle", list(_SERVICES)).on_click, self._command)
        resume = gui.add_button(_RESUME, color="gray")
        context.when(resume.on_click, lambda remote, _: self._command(remote, _RESUME))
        self._targets = [
            gui.add_slider(label, -180.0, 180.0, step, 0.0) for label, step in _TARGETS.items()
        ]
        for axis, slider in enumerate(self._targets):
            slider.precision = 2
            typed = context.boxes.on_input(slider, UNLIMITED if slider.label == "Yaw" else None)
            context.when(typed, functools.partial(self._set_target, axis))
        for key, (name, step) in _NUDGES.items():
            command = gui.add_command(f"Nudge {name}", hotkey=key)
            context.when(command.on_trigger, functools.partial(self._nudge, step))
        gui.add_html(readouts.remark(_KEYS))
        gui.add_divider()
        clock = gui.add_button_group("Time", ["Pause", "Run", "Step", "Reset"])
        context.when(clock.on_click, self._control_time)
        context.when(gui.add_command("Pause or run", hotkey="P").on_trigger, self._toggle_pause)
        self._speed = gui.add_dropdown("Speed", list(_SPEEDS), initial_value="1x")
        context.when(self._speed.on_update, self._set_speed)
        self._log = gui.add_html("")
        self._settings: dict[str, Any] = {}

    def refresh(self) -> None:
        """Show the limits, the speed, the target and the latest events."""
        state = self._context.state
        if state.settings is not self._settings:
            self._settings = state.settings
            self._show_settings()
        if time.monotonic() - self._goal_sent_at > _GOAL_ARRIVES:
            if state.mission.get("state") != "goal" and state.simulator_state != "paused":
                self._goal = None
            for slider, value in zip(self._targets, self._target(), strict=True):
                slider.value = round(value, 2 if self._goal else 1) + 0.0
        lines = (f"{e.time:.1f} s  {e.kind}: {e.detail}" for e in reversed(state.events[-6:]))
        self._log.content = readouts.remark("\n".join(lines))

    def _show_settings(self) -> None:
        state = self._context.state
        span, lowest, highest = (
            state.setting(f"mission.operator.{name}", getattr(OperatorSettings, name))
            for name in ("max_range", "min_altitude", "max_altitude")
        )
        limits = (-span, span), (-span, span), (lowest, highest)
        for slider, (low, high) in zip(self._targets, limits, strict=False):
            slider.min, slider.max = low, high
        factor = state.setting("simulator.real_time_factor", 1.0)
        name = f"{factor:g}x" if factor else "max"
        self._speed.options, self._speed.value = list(dict.fromkeys([*_SPEEDS, name])), name

    def _target(self) -> list[float]:
        if self._goal and self._goal_owner is self._context.remote:
            return list(self._goal)
        position, yaw = self._context.state.setpoint or ((0.0, 0.0, 0.0), 0.0)
        return [*position, math.degrees(yaw)]

    def _send(self, remote: Remote, goal: list[float]) -> None:
        refuse = functools.partial(self._context.refusals("Target"), False)
        if refusal := refusal_of(remote.state) or goal_refusal_of(remote.state):
            return refuse(refusal)
        goal[3] = math.remainder(goal[3], 360)
        x, y, z, yaw = self._goal = [
            clamp(value, slider.min, slider.max)
            for value, slider in zip(goal, self._targets, strict=True)
        ]
        if math.dist(goal, self._goal) > _ROUND_OFF:
            refuse(
                f"it is held to {x:.4g}, {y:.4g}, {z:.4g} m; "
                "the parameters mission.operator.* set the range and the altitudes"
            )
        self._goal_sent_at, self._goal_owner = time.monotonic(), remote
        remote.go_to((x, y, z), math.radians(yaw))

    def _set_target(self, axis: int, remote: Remote, value: float) -> None:
        goal = self._target()
        goal[axis] = value
        self._send(remote, self._off_the_ground(goal, axis == 2))

    def _nudge(self, step: tuple[float, ...], remote: Remote, _: object) -> None:
        x, y, z, yaw = self._target()
        ahead = complex(*step[:2]) * cmath.rect(1.0, math.radians(yaw))
        goal = [x + ahead.real, y + ahead.imag, z + step[2], yaw + step[3]]
        self._send(remote, self._off_the_ground(goal, bool(step[2])))

    def _off_the_ground(self, goal: list[float], sets_height: bool) -> list[float]:
        """A move that starts from rest takes off, or it would drag its feet."""
        state = self._context.state
        if not sets_height and not self._goal and state.mission.get("armed") != "1":
            default = OperatorSettings.takeoff_altitude
            goal[2] += state.setting("mission.operator.takeoff_altitude", default)
        return goal

    def _command(self, remote: Remote, label: str) -> None:
        allowed_after_crash = label == "Disarm" and not remote.state.ended_as
        if not allowed_after_crash and (refusal := refusal_of(remote.state)):
            return self._context.refusals(label)(False, refusal)
        self._goal = None
        remote.trigger(f"mission/{_SERVICES.get(label, 'resume')}", self._context.refusals(label))

    def _control_time(self, remote: Remote, label: str) -> None:
        if label in ("Pause", "Run"):
            remote.pause(label == "Pause", self._context.refusals(label))
        elif label in ("Step", "Reset"):
            self._goal = None if label == "Reset" else self._goal
            remote.trigger(f"sim/{label.lower()}", self._context.refusals(label))

    def reset(self, remote: Remote, _: object) -> None:
        """Reset the simulator; an action for `PanelContext.when`."""
        self._control_time(remote, "Reset")

    def _toggle_pause(self, remote: Remote, _: object) -> None:
        self._control_time(remote, "Run" if remote.state.simulator_state == "paused" else "Pause")

    def _set_speed(self, remote: Remote, name: str) -> None:
        if name in _SPEEDS:
            answered = self._context.refusals("Speed")
            remote.set_parameters({"real_time_factor": _SPEEDS[name]}, answered)
