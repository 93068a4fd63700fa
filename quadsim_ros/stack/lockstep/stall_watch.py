"""What the simulator does while it waits at a tick: repeat it, explain the wait, and give up."""

import time
from typing import TYPE_CHECKING

from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.waiting import EXPLAIN_AFTER, Waiting
from quadsim_ros.stack.watchdog import START_ALLOWANCE

if TYPE_CHECKING:
    from quadsim_ros.nodes.simulator import SimulatorNode


class StallWatch:
    def __init__(self, node: "SimulatorNode", settings: SimulatorSettings) -> None:
        self._node, self._timeout, self._waiting = node, settings.stall_timeout, Waiting()
        self._is_all_ours = settings.autopilot == "builtin" and "controller" in node.peers
        self.begin = self._waiting.begin

    def look(self, missing: list[str], audience: int) -> float:
        """Call it often, with the number of subscribers. Returns the wait so far, in s."""
        node, now = self._node, time.monotonic()
        waited = self._waiting.so_far(now, node.keeper.paused)
        if not node.keeper.paused:
            self._waiting.note_audience(audience)
        if missing:
            self._repeat_if_due(now)
            self._explain(missing, waited)
        elif node.keeper.paused and self._waiting.repeat_is_due(now):
            self._greet_newcomers(audience)
        return waited

    def _greet_newcomers(self, audience: int) -> None:
        if self._node.is_published and self._waiting.has_newcomers(audience):
            self._node.publish_state()

    def _repeat_if_due(self, now: float) -> None:
        node, clock = self._node, self._node.clock
        # Discovery often loses the very first tick, and our own nodes do not mind a repeat.
        eager = self._is_all_ours and not node.has_flown and not node.outsiders.all
        if node.is_published and self._waiting.repeat_is_due(now, eager):
            if node.outsiders.allow_repeat():
                node.publish_state()
            if clock.is_delayed and clock.time == node.stamp:
                clock.publish(node.stamp)

    def _explain(self, missing: list[str], waited: float) -> None:
        node = self._node
        if waited >= EXPLAIN_AFTER:
            node.warn_rarely("waiting", f"waiting for {' and '.join(missing)}")
        # An outside autopilot may take its time to start, and so may nodes started by hand.
        should_be_ready = self._is_all_ours and (
            node.is_published or node.status_folder is not None
        )
        is_late = node.has_flown or (should_be_ready and waited >= START_ALLOWANCE)
        if is_late and not node.keeper.paused and 0 < self._timeout <= waited:
            node.get_logger().error(f"stalled for {waited:.0f} s, waiting for {missing[0]}")
            node.keeper.finish("stalled")
