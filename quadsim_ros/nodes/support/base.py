"""What every node shares: settings, topics by name, events, and the main loop."""

import contextlib
import functools
import gc
import math
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_srvs.srv import SetBool, Trigger

from quadsim_ros.errors import InputError
from quadsim_ros.events import Event
from quadsim_ros.kernel import start_numba
from quadsim_ros.kernel.compile_events import before_compiling
from quadsim_ros.nodes.support.cdr_templates import decoded
from quadsim_ros.nodes.support.from_content import message_for, message_type
from quadsim_ros.nodes.support.members import member_options, node_class
from quadsim_ros.nodes.support.messages import header
from quadsim_ros.nodes.support.service_poller import ServicePoller
from quadsim_ros.nodes.support.wait_set import SharedWaitSet, Subscriptions
from quadsim_ros.simulation.warm_up import prepare_kernels
from quadsim_ros.stack.frames import WORLD_FRAME, frame_name
from quadsim_ros.stack.messages.content import event_content
from quadsim_ros.stack.signals import EXIT_FAILED, StopRequest
from quadsim_ros.stack.status_folder import StatusFolder
from quadsim_ros.stack.topics import QUEUE_DEPTH, TOPICS
from quadsim_ros.stack.watchdog import Heartbeat

POLL_PERIOD = 0.02  # s of wall time
_WARNING_PERIOD = 5.0
Shared = TypeVar("Shared")


def qos_profile(*, reliable: bool, latched: bool, depth: int = QUEUE_DEPTH) -> QoSProfile:
    """Reliable or best effort, and transient local if `latched`, or else volatile."""
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def _answer(response: Any, answer: tuple[bool, str]) -> Any:
    response.success, response.message = answer
    return response


@dataclass
class ProcessContext:
    """How a node is made when it shares its process. A lone node reads the command line."""

    options: dict[str, Any] = field(default_factory=dict)  # for rclpy's Node
    shared: dict[Any, Any] = field(default_factory=dict)  # one for the whole process
    nodes: int = 1  # at its start
    is_added: bool = False  # while it runs


PROCESS_CONTEXT: ContextVar[ProcessContext | None] = ContextVar("process", default=None)


class StackNode(Node):
    """A node of ours. Subclasses fill in `act`, `housekeeping`, `wind_down` and `close`."""

    def __init__(self, name: str) -> None:
        process = self._process = PROCESS_CONTEXT.get() or ProcessContext()
        options = {"automatically_declare_parameters_from_overrides": True} | process.options
        super().__init__(name, **options)
        self.log = self.get_logger()
        self.running: list[StackNode] = self.shared(list)  # the nodes of its process
        self.is_added = process.is_added
        self.role = name  # its name in the stack, even if it was renamed
        self.namespace = self.get_namespace().strip("/")
        self.body_frame = frame_name(self.namespace, "base_link")
        self.world_frame = WORLD_FRAME  # until the simulator's settings are known
        self.status_folder = StatusFolder.inherited()
        self.subscribed = Subscriptions(
            self, self.warn_rarely, self.shared(SharedWaitSet, self.context)
        )
        self.exit_status: int | None = None
        self.has_lost_output = False  # it then ends in order, but with a failure
        self._warned_at: dict[str, float] = {}
        self._publisher_of: dict[str, Any] = {}
        self._service_poller = ServicePoller(self)
        self._next_housekeeping, self.heartbeat = 0.0, self.shared(Heartbeat)
        self.is_told_to_stop: Callable[[], bool] = lambda: False

    def shared(self, kind: Callable[..., Shared], *arguments: Any) -> Shared:
        """The one of its kind in this process. The first node to ask makes it."""
        if kind not in self._process.shared:
            self._process.shared[kind] = kind(*arguments)
        made: Shared = self._process.shared[kind]
        return made

    def load_compiled_code(self, estimator: bool = False) -> None:
        """Start Numba, and compile the kernels if the node was started by hand."""
        if self.status_folder is None:  # otherwise its starter has compiled, or given the hint
            prepare_kernels(estimator)
        start_numba()
        self.shared(before_compiling, self._before_compiling)

    def _before_compiling(self, function: Any) -> None:
        """Code for meshes is compiled when a flight first needs it, which is no hang."""
        self.heartbeat.allow_delay()
        if function.__module__.startswith("quadsim_ros."):
            self.log.info(f"compiling {function.__name__}, once; the flight waits for that")

    def publisher(self, topic: str) -> Any:
        """The publisher of a topic, made on first use."""
        if topic not in self._publisher_of:
            kept = TOPICS[topic].kept
            qos = qos_profile(reliable=True, latched=kept > 0, depth=kept or QUEUE_DEPTH)
            self._publisher_of[topic] = self.create_publisher(message_type(topic), topic, qos)
        return self._publisher_of[topic]

    def subscribe(
        self,
        topic: str,
        callback: Callable[[Any], None],
        *,
        name: str = "",
        reliable: bool = False,
        latched: bool = False,
        raw: bool = False,
    ) -> Any:
        """Subscribe to a topic of the stack's, or with `name` to another of the same type.

        Best effort hears every publisher; only a reliable subscription gets a latched past.
        With `raw` the callback gets the serialised bytes. Returns the subscription.
        """
        qos = qos_profile(reliable=reliable or latched, latched=latched)
        return self.subscribed.add(message_type(topic), name or topic, callback, qos, raw)

    def subscribe_reliably(self, topic: str, callback: Callable[[Any], None]) -> None:
        """For a message that may come only once, which best effort can lose just after discovery.

        A reliable twin is added, and whichever copy comes second is dropped.
        """
        kind = message_type(topic)

        def take(mine: deque[bytes], twins: deque[bytes], data: bytes) -> None:
            if data in twins:
                twins.remove(data)
            else:
                mine.append(data)
                callback(decoded(data, kind))

        first: deque[bytes] = deque(maxlen=32)
        second: deque[bytes] = deque(maxlen=32)
        for reliable, unmatched in ((True, (first, second)), (False, (second, first))):
            self.subscribe(topic, functools.partial(take, *unmatched), reliable=reliable, raw=True)

    def serve_trigger(self, service: str, action: Callable[[], tuple[bool, str]]) -> None:
        """Offer a Trigger service. `action` returns the response's success and message."""
        self.create_service(Trigger, service, lambda _, reply: _answer(reply, action()))

    def serve_set_bool(self, service: str, action: Callable[[bool], tuple[bool, str]]) -> None:
        """Offer a SetBool service. `action` gets the request's value."""
        self.create_service(SetBool, service, lambda got, reply: _answer(reply, action(got.data)))

    def acknowledge(self, stamp: int, remark: str = "") -> None:
        """Say on sim/ack that this node is done up to `stamp`, or else what `remark` reports."""
        self.publisher("sim/ack").publish(header(stamp, self.role + remark))

    def report(self, events: Iterable[Event], epoch: int) -> None:
        """Publish on `events`, stamped with the flight's epoch plus each event's time."""
        for event in events:
            self.publisher("events").publish(
                message_for("events", event_content(event, epoch, self.role))
            )

    def warn_rarely(self, subject: str, message: str) -> None:
        """Log a warning, unless one on that subject was logged in the last five seconds."""
        now = time.monotonic()
        if now - self._warned_at.get(subject, -math.inf) >= _WARNING_PERIOD:
            self._warned_at[subject] = now
            self.log.warning(message)

    def act(self) -> float:
        """Do what can be done now. Returns how long to wait for messages, in s."""
        return POLL_PERIOD

    def housekeeping(self) -> None:
        """Called every POLL_PERIOD of wall time."""

    def wind_down(self) -> None:
        """Called once, when the node is told to stop."""

    def close(self) -> None:
        """Called once at the end, however that came."""

    def destroy_node(self) -> None:
        """Release the wait sets too, which must go before the context does."""
        self.subscribed.close()
        self._service_poller.close()
        super().destroy_node()

    def add_node(self, member: dict[str, Any]) -> None:
        """Make and run a node in this process. Of our remaps it gets those of shared topics."""
        remaps = {topic: self.resolve_topic_name(topic) for topic in TOPICS if topic[0] == "/"}
        # rclpy never frees that service, and so would keep 90 KB of each node that has gone.
        parameters = member["parameters"] | {"start_type_description_service": False}
        options = member_options(member | {"remappings": remaps, "parameters": parameters})
        options["use_global_arguments"] = False
        PROCESS_CONTEXT.set(replace(self._process, options=options, is_added=True))
        node: StackNode = object.__new__(kind := node_class(member["name"]))
        try:
            kind.__init__(node)
        except InputError:
            node.destroy_node()
            raise
        node.is_told_to_stop = self.is_told_to_stop
        self.running.append(node)

    def remove_nodes(self, is_chosen: Callable[["StackNode"], bool]) -> None:
        """Close and destroy some of the nodes that were added."""
        for node in list(filter(is_chosen, self.running)):
            self.running.remove(node)
            node.close()
            node.destroy_node()
        gc.collect()  # a node is full of cycles, and would linger for dozens of spawns

    def _housekeeping_if_due(self, now: float) -> None:
        if now >= self._next_housekeeping:
            # Less often with many nodes, or housekeeping would cost more than the flight.
            self._next_housekeeping = now + POLL_PERIOD * min(self._process.nodes, 10)
            self.heartbeat.beat(now)
            self._service_poller.serve(now)
            self.housekeeping()

    def spin_until(
        self, condition: Callable[[], bool], patience: float, stoppable: bool = False
    ) -> bool:
        """Spin for at most `patience` s, or if `stoppable` until told to stop. True if it holds."""
        deadline = time.monotonic() + patience
        while not condition() and time.monotonic() < deadline:
            if stoppable and self.is_told_to_stop():
                break
            self.subscribed.deliver(POLL_PERIOD)
            self._housekeeping_if_due(time.monotonic())
        return condition()

    def run(self, stop: StopRequest, others: Sequence["StackNode"] = ()) -> int:
        """Run this node, and any others in its process, until one ends or all are told to."""
        gc.freeze()
        gc.enable()
        nodes = self.running  # it may grow and shrink
        nodes[:0] = self, *others

        def is_told_to_stop() -> bool:
            # A starter that was killed cannot stop its nodes, so they watch for it.
            return bool(stop.signal or (self.status_folder and self.status_folder.is_abandoned))

        def status(own: int) -> int:
            return own or (EXIT_FAILED if any(node.has_lost_output for node in nodes) else 0)

        with contextlib.ExitStack() as ending:
            for node in nodes:
                node.is_told_to_stop = is_told_to_stop
                ending.callback(node.close)
            ending.callback(self.remove_nodes, lambda node: node.is_added)
            while not is_told_to_stop():
                timeout = POLL_PERIOD
                for node in nodes:
                    timeout = min(timeout, node.act())
                    if node.exit_status is not None:
                        return status(node.exit_status)
                self.subscribed.deliver(timeout)
                now = time.monotonic()
                for node in nodes:
                    node._housekeeping_if_due(now)
            for node in nodes:
                node.wind_down()
        if self.status_folder and self.status_folder.is_abandoned:
            shutil.rmtree(self.status_folder.folder, ignore_errors=True)
        return status(0)
