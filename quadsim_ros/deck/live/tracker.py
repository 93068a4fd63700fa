"""Keeps one vehicle in the 3D view in step with what the deck hears of it."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from quadsim_ros.bags.jumps import is_jump
from quadsim_ros.deck.live.vehicle_state import VehicleState
from quadsim_ros.deck.vehicle_view import Pose, VehicleView
from quadsim_ros.kernel import Floats

_TRAIL_POINTS = 600
_TRAIL_SPACING = 0.15  # reaches of the vehicle


@dataclass
class Tracker:
    """A vehicle's view, with the plan and the trail that it shows."""

    view: VehicleView
    plan: Floats | None = None
    epoch: int = 0
    last: tuple[Pose, float] | None = None  # with its speed
    trail: deque[Floats] = field(default_factory=lambda: deque(maxlen=_TRAIL_POINTS))

    def follow(self, state: VehicleState, with_trail: bool) -> None:
        """Move the view to the state, and extend the trail, which is drawn only `with_trail`."""
        if state.plan is not self.plan:
            self.plan = state.plan
            self.view.show_plan(state.plan)
        self.view.visible = bool(state.pose or self.last)  # a new one's place is not yet known
        if not (pose := state.pose):
            return
        self.view.show(pose)
        if self.epoch != state.setting("epoch_ns"):
            self.epoch = state.setting("epoch_ns")
            self.trail.clear()
        if self.trail and self._has_jumped(pose, state.speed):
            self.trail.extend([np.full(3, np.nan), pose.position])
        self.last = pose, state.speed
        gap = np.linalg.norm(pose.position - self.trail[-1]) if self.trail else np.inf
        if gap > _TRAIL_SPACING * self.view.reach:
            self.trail.append(pose.position)
        if with_trail:
            self.view.show_trail(np.array(self.trail))

    def _has_jumped(self, pose: Pose, speed: float) -> bool:
        before, its_speed = self.last or (pose, speed)
        distance = np.linalg.norm(pose.position - before.position)
        return bool(is_jump(distance, max(speed, its_speed), pose.time - before.time))
