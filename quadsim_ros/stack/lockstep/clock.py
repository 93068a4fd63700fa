"""The one clock of a simulator: when its vehicles go on, pause, start again and end."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool

from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.nodes.support.base import POLL_PERIOD, StackNode
from quadsim_ros.simulation.collisions import Collisions
from quadsim_ros.simulation.fleet_result import combined
from quadsim_ros.simulation.result import Outcome, Result
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.lockstep.pacing import Pacer
from quadsim_ros.stack.signals import EXIT_FAILED

if TYPE_CHECKING:
    from quadsim_ros.nodes.simulator import SimulatorNode

KEEP_OPEN = "sim/keep_open"  # while it has a publisher, an ended flight waits for a reset
_LOOK_PERIOD = 0.25  # s of wall time
_IS_OVER = "the flight is over; call sim/reset to fly again"


class SimClock:
    def __init__(self, settings: SimulatorSettings) -> None:
        self.vehicles: list[SimulatorNode] = []
        self.awaited: list[str] | None = None  # in a fleet, the namespaces whose ends end it
        self.announce: Callable[[Result], None] | None = None  # a fleet's result
        self._paused, self._steps_granted = settings.start_paused, 0
        self.started_at: float | None = None
        self.ended_as: Outcome | None = None  # while an ended flight is kept open
        self._ended_at = self._next_look = 0.0
        self._tick, self._pacer = nanoseconds(settings.tick), Pacer(settings.real_time_factor)
        self._nodes: list[StackNode] = []
        self._judged = self._sharing = self._over = False

    def serve_from(self, node: StackNode) -> None:
        """Every node of the simulator offers the services, so that they follow each namespace."""
        self._nodes.append(node)
        node.create_service(SetBool, "sim/pause", self._on_pause)
        node.serve_trigger("sim/step", self._on_step)
        node.serve_trigger("sim/reset", self.reset)

    @property
    def paused(self) -> bool:
        """Whether time stands still, on request or because the flight is over."""
        return self._paused or self.ended_as is not None

    @property
    def _stamp(self) -> int:
        return self.vehicles[0].stamp

    def act(self) -> float:
        if self.ended_as:
            return self._wait_for_reset()
        if not self._judged:
            if not all([vehicle.deliver() for vehicle in self.vehicles]):  # noqa: C419  ask each
                return POLL_PERIOD
            if (clock := self.vehicles[0].clock).is_delayed and clock.time < self._stamp:
                clock.publish(self._stamp)
            if not all([vehicle.settle() for vehicle in self.vehicles]):  # noqa: C419  ask each
                return POLL_PERIOD
            self._judged = True
            if self.started_at is None:
                self._begin()
            if self._is_over():
                self._end_flight()
                return 0.0
        if self._paused and not self._steps_granted:
            return POLL_PERIOD
        if self._paused:
            self._steps_granted -= 1
        elif wait := self._pacer.wait_for(self._stamp + self._tick):
            return wait
        self._judged = False
        for vehicle in self.vehicles:
            vehicle.advance()
        return POLL_PERIOD if self.vehicles[0].is_waiting() else 0.0

    def _begin(self) -> None:
        self.started_at = time.monotonic()
        self._pacer.anchor(self._stamp)
        self._by_name = {vehicle.namespace: vehicle for vehicle in self.vehicles}
        plants = {name: vehicle.plant for name, vehicle in self._by_name.items()}
        self._collisions = Collisions(plants, self._tick)

    def _is_over(self) -> bool:
        if self.awaited is None:
            return self.vehicles[0].has_ended
        positions = np.array([[vehicle.last_position for vehicle in self.vehicles]])
        for name, event in self._collisions.watch(self.vehicles[0].plant.time, positions):
            self._by_name[name].tell([event])
        return all(self._by_name[name].has_ended for name in self.awaited)

    def _end_flight(self) -> None:
        """Only `duration` ends a stack that someone keeps open."""
        awaited = [self._by_name[name] for name in self.awaited or self._by_name]
        if any(each.outcome.is_out_of_time for each in awaited) or not self._is_kept_open():
            return self.finish()
        results = {name: each.outcome.so_far() for name, each in self._by_name.items()}
        self.ended_as, self._ended_at = combined(results).outcome, time.monotonic()
        self._steps_granted = 0
        self._nodes[0].get_logger().info(
            f"the flight has ended as {self.ended_as}; "
            "the stack waits for a reset, until the deck is closed"
        )

    def _wait_for_reset(self) -> float:
        if (now := time.monotonic()) >= self._next_look:
            self._next_look = now + _LOOK_PERIOD
            if not self._is_kept_open():
                self.finish()
        return POLL_PERIOD

    def _is_kept_open(self) -> bool:
        """A publisher, unlike a request, goes away by itself when its node dies."""
        return any(
            node.count_publishers(node.resolve_topic_name(KEEP_OPEN)) for node in self._nodes
        )

    def finish(self, cut_short: Outcome | None = None) -> None:
        if self._over:
            return
        self._over = True
        ended_at = self._ended_at if self.ended_as else time.monotonic()
        wall_time = ended_at - self.started_at if self.started_at else 0.0
        # Once the flight is over, a signal no longer interrupts any of its vehicles.
        cut_short = None if self.ended_as else cut_short
        for node in self._nodes:
            node.exit_status = 0
        results = {each.namespace: each.conclude(wall_time, cut_short) for each in self.vehicles}
        result = combined(results) if self.announce else results.popitem()[1]
        if self.announce:
            self.announce(result)
        for node in self._nodes:
            node.exit_status = 0 if result.outcome in ("completed", "interrupted") else EXIT_FAILED

    def reset(self) -> tuple[bool, str]:
        if self._over:
            return False, "the stack is ending; start it anew to fly again"
        clock = self.vehicles[0].clock
        step = clock.period or self._tick
        epoch = (max(self._stamp, clock.time) // step + 1) * step
        self.started_at, self.ended_as, self._judged = None, None, False
        for vehicle in self.vehicles:
            vehicle.restart(epoch)
        return True, f"reset at {epoch / NANOSECONDS:.9g} s"

    def pace(self, real_time_factor: float) -> None:
        self._pacer = Pacer(real_time_factor, self._stamp)

    def share(self, source: StackNode, values: dict[str, Any]) -> list[str]:
        """Set these on the simulator's other nodes too. Returns why any of them refused."""
        if self._sharing or not values:
            return []
        self._sharing = True
        parameters = [Parameter(name, value=value) for name, value in values.items()]
        others = (node for node in self._nodes if node is not source)
        answers = [(node, node.set_parameters_atomically(parameters)) for node in others]
        self._sharing = False
        return [f"{node.namespace}: {got.reason}" for node, got in answers if not got.successful]

    def _on_pause(self, request: Any, response: Any) -> Any:
        if self.ended_as and not request.data:
            response.success, response.message = False, _IS_OVER
            return response
        self._paused, self._steps_granted = request.data, 0
        self._pacer.anchor(self._stamp)
        response.success, response.message = True, "paused" if request.data else "running"
        return response

    def _on_step(self) -> tuple[bool, str]:
        if self.ended_as:
            return False, _IS_OVER
        self._paused = True
        self._steps_granted += 1
        return True, "one tick, then paused"
