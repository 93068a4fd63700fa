"""The run-time control of a simulator, and the services and topics for it that need no package."""

import functools
from collections.abc import Callable
from typing import Any

from std_srvs.srv import SetBool, Trigger

from quadsim_ros.errors import InputError
from quadsim_ros.events import WARNING, Event
from quadsim_ros.maths.quaternions import to_body, to_world
from quadsim_ros.nodes.sim.entities import Entities
from quadsim_ros.nodes.sim.shared_simulator import SharedSimulator
from quadsim_ros.nodes.sim.vehicle import VehicleWiring
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.messages import check_frame, check_world_frame, xyz, xyzw
from quadsim_ros.nodes.support.wait_set import Reply
from quadsim_ros.stack.run_time.driven_vehicle import HeldWrench
from quadsim_ros.stack.run_time.refusal import RefusalError, refused_as
from quadsim_ros.stack.run_time.tasks import Task

PATIENCE = 2.0  # s of wall time for the answers to a tick, before a change is made without them


class Control:
    """One for a simulator's process."""

    def __init__(self, shared: SharedSimulator) -> None:
        self.shared, self.clock, self.tasks = shared, shared.clock, shared.tasks
        self.entities = Entities(shared)
        self._last_refusal = ""
        self.clock.before_reset = self._before_reset

    def act(self) -> float:
        """As a node's `act`, for the whole simulator."""
        wait = self.shared.act()
        self.entities.remove_deleted_nodes()
        return wait

    def between_ticks(self) -> Task:
        """Wait for the moment at which a change is made."""
        # An autopilot that answers each tick may be the caller, and answer only afterwards.
        settings = (vehicle.scene.settings for vehicle in self.shared.vehicles.values())
        is_owed = any(each.has_outside_autopilot and not each.control_period for each in settings)
        yield from self.tasks.between_ticks(0.0 if is_owed else PATIENCE)

    def reset(self, keeps_spawned: bool = False) -> str:
        """Start the flight again, or raise RefusalError. Returns a message."""
        self.entities.check_open()
        with refused_as("RESULT_OPERATION_FAILED"):
            self.shared.check_starts(keeps_spawned)
        if not keeps_spawned:
            self.entities.delete_spawned()
        return self.clock.reset()[1]

    def serve_from(self, node: StackNode) -> None:
        """Offer the clock's services from this node too, so that they follow each namespace."""
        self.shared.nodes.append(node)
        self._serve(node, SetBool, "sim/pause", lambda request: self.clock.pause(request.data))
        self._serve(node, Trigger, "sim/step", lambda _: self.clock.step())
        self._serve(node, Trigger, "sim/reset", lambda _: (True, self.reset()))

    def listen_for(self, name: str, vehicle: VehicleWiring) -> None:
        """Subscribe to that vehicle's sim/set_state and sim/wrench."""

        def hear(topic: str, change: Callable[[Any], None], message: Any) -> None:
            self.tasks.start(self._change(vehicle, topic, functools.partial(change, message)))

        for topic, change in {
            "sim/set_state": functools.partial(self._set_state, name, vehicle.node),
            "sim/wrench": functools.partial(self._push, name, vehicle.node),
        }.items():
            vehicle.node.subscribe_reliably(topic, functools.partial(hear, topic, change))

    def _before_reset(self, epoch: int) -> None:
        """The reset for an autopilot that was late keeps what was spawned, if that can start."""
        if self.entities.has_spawned:
            try:
                self.shared.check_starts(with_spawned=True)
            except InputError as error:
                self.shared.root.log.warning(f"all that was spawned is deleted, since {error}")
                self.entities.delete_spawned()
        self.shared.start_world(self.shared.first.next_flight.scene.world, epoch)

    def _serve(
        self, node: StackNode, kind: Any, name: str, action: Callable[[Any], tuple[bool, str]]
    ) -> None:
        def task(request: Any, reply: Reply) -> Task:
            try:
                success, message = action(request)
            except RefusalError as error:
                success, message = False, str(error)
            reply(kind.Response(success=success, message=message))
            yield from ()

        node.subscribed.add_service(kind, name, lambda *call: self.tasks.start(task(*call)))

    def _change(self, vehicle: VehicleWiring, topic: str, change: Callable[[], None]) -> Task:
        """A topic has no reply, so a refusal is an event: one for a run of the same."""
        yield from self.between_ticks()
        if vehicle not in self.shared.vehicles.values():
            return
        refusal = ""
        try:
            with refused_as("RESULT_OPERATION_FAILED"):
                change()
        except RefusalError as error:
            refusal = f"{topic}: {error}"
            if f"{self.clock.epoch} {refusal}" != self._last_refusal:
                vehicle.tell([Event(vehicle.barrier.flight_time, "refused", refusal, WARNING)])
        self._last_refusal = f"{self.clock.epoch} {refusal}"

    def _set_state(self, name: str, node: StackNode, message: Any) -> None:
        """The twist is in the body frame, as on odom, unless child_frame_id names the world."""
        check_world_frame(message, node.world_frame)
        position, orientation = xyz(message.pose.pose.position), xyzw(message.pose.pose.orientation)
        velocity, rates = xyz(message.twist.twist.linear), xyz(message.twist.twist.angular)
        if _is_the_body(node, message.child_frame_id or node.body_frame):
            velocity = to_world(orientation, velocity)
        else:
            rates = to_body(orientation, rates)
        self.entities.set_state(name, (position, orientation), (velocity, rates))

    def _push(self, name: str, node: StackNode, message: Any) -> None:
        force, torque = xyz(message.wrench.force), xyz(message.wrench.torque)
        in_body = _is_the_body(node, message.header.frame_id)
        self.entities.push(name, HeldWrench(force, torque, in_body))


def _is_the_body(node: StackNode, frame: str) -> bool:
    """False of the world's frame. Any other is refused."""
    if frame in ("base_link", node.body_frame):
        return True
    check_frame(frame, node.world_frame, f' or "{node.body_frame}"')
    return False
