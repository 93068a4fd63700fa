"""Writes the user's topics and parameters to the bag, at the simulated time of their sending."""

import contextlib
import functools
import math
import time
from collections.abc import Collection
from typing import Any

from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterEvent
from rclpy.node import Node

from quadsim_ros.bags.parameters import PARAMETER_EVENTS, PARAMETER_EVENTS_TYPE, roles_in
from quadsim_ros.bags.timeline import Timeline
from quadsim_ros.bags.writer import BagWriter
from quadsim_ros.formats.name_patterns import is_pattern
from quadsim_ros.nodes.recording.definitions import definition_of
from quadsim_ros.nodes.recording.tap import Tap
from quadsim_ros.nodes.recording.user_parameters import UserParameters, event_bytes
from quadsim_ros.nodes.recording.user_topics import UserTopics
from quadsim_ros.nodes.support.base import POLL_PERIOD, StackNode
from quadsim_ros.nodes.support.cdr_templates import decoded, stamp_of
from quadsim_ros.nodes.support.messages import BadMessageError, check_simulation_time
from quadsim_ros.nodes.support.wait_set import SharedWaitSet
from quadsim_ros.specs.settings import RecorderSettings
from quadsim_ros.stack.topics import TOPICS, Cadence, Topic, absolute

# The flight's start waits so long, in s: for a name to appear, and for all else. Discovery can
# take 3 s to repeat what was lost, and on a busy computer it may have to do so twice.
_PATIENCE_FOR_NAMES, _PATIENCE = 4.0, 10.0
_DISCOVERY_TIME = 0.6  # s at the least, since a pattern cannot tell when it has all its matches
_NODE_SEARCH_PERIOD = 0.1
_EVENTS = Topic(PARAMETER_EVENTS_TYPE, "", Cadence.SPORADIC)
_TF = ("/tf", "/tf_static")


class UserData:
    """One for all the vehicles of a bag, so that a topic that they share is stored once.

    It listens through hidden nodes that take no remaps, since the graph's names are final.
    """

    def __init__(self, recorder: StackNode, bag: BagWriter) -> None:
        self._recorder, self._bag = recorder, bag
        self._timeline: Timeline[tuple[str, Topic, Any]] = Timeline()
        self._topics = UserTopics(bag.define, self._hold, recorder.log.warning)
        self._parameters = UserParameters(functools.partial(self._hold, PARAMETER_EVENTS, _EVENTS))
        self._without_settings: set[str] = set()
        self._tf_names: set[str] = set()
        self._nodes: list[Node] = []  # while it listens
        self._taps: list[Tap] = []
        self._was_ready = False
        self._made_at = time.monotonic()
        self._started_at = self._next_search = self._next_node_search = math.inf

    def add_vehicle(self, node: StackNode, asked: RecorderSettings, own: Collection[str]) -> None:
        """`own` are the stack's topics that `node` stores by itself."""
        if not node.is_added:  # it listens already, by then
            self._without_settings.add(node.namespace)
        for pattern in asked.topics:
            self._want(node, pattern)
        for pattern in asked.nodes:
            self._parameters.wanted.add(pattern, node.namespace)
        self._tf_names.update(map(node.resolve_topic_name, _TF))
        ours = TOPICS.keys() - {*_TF, "cmd_vel"}  # other robots have that too
        self.add_topics(node, ours, [*own, "/clock"])

    def add_topics(self, node: StackNode, ours: Collection[str], stored: Collection[str]) -> None:
        """Note topics of the stack's, which no pattern chooses, and those that `node` stores."""
        self._topics.stored_anyway.update(map(node.resolve_topic_name, stored))
        self._topics.by_name_only.update(map(node.resolve_topic_name, ours))

    def take_settings(self, node: StackNode, settings: dict[str, Any]) -> None:
        """Take a vehicle's sim/settings. It starts to listen when it has those of all."""
        if node.namespace not in self._without_settings:
            return
        if feedback := settings["simulator"].get("feedback"):
            self._want(node, feedback)
        own = [absolute(role, node.namespace) for role in (*roles_in(settings), node.get_name())]
        root = node.namespace.rpartition("/")[0]  # a fleet has these two there
        self._parameters.by_name_only |= {*own, absolute("simulator", root), absolute("deck", root)}
        self._without_settings.remove(node.namespace)
        if not self._without_settings and (self._topics.wanted or self._parameters.wanted):
            self._timeline.tick(settings["epoch_ns"], 0)
            self._start()

    def is_ready(self) -> bool:
        """Whether the flight may start, as all that is there will be heard from its first tick."""
        self._was_ready = self._was_ready or self._hears_all()
        return self._was_ready

    def _hears_all(self) -> bool:
        now = time.monotonic()
        if not self._nodes or now - self._started_at >= _PATIENCE:
            return not self._without_settings
        self._search(now)
        missing = self._topics.wanted.missing or self._parameters.wanted.missing
        earliest = self._started_at + _PATIENCE_FOR_NAMES
        if now < (earliest if missing else self._made_at + _DISCOVERY_TIME):
            return False
        linked = all(tap.is_linked for tap in self._taps) and self._topics.are_linked
        return linked and self._parameters.are_known

    def work(self) -> None:
        """Look for new topics and nodes if that is due, and write what has come."""
        if not self._nodes:
            return
        if (now := time.monotonic()) >= self._next_search:
            self._search(now)
        self._write(time.time_ns())

    def close(self) -> list[str]:
        """Write what is still held. Returns what the bag lacks."""
        if not self._nodes:
            return []
        lines = self._topics.close([PARAMETER_EVENTS] if self._parameters.wanted else [])
        lines += self._parameters.close() if self._parameters.wanted else []
        for tap in self._taps:
            tap.close()
        while self._nodes:
            self._nodes.pop().destroy_node()
        self._write(None)
        return lines

    def _want(self, node: StackNode, pattern: str) -> None:
        remapped = "" if is_pattern(pattern) else node.resolve_topic_name(pattern)
        self._topics.wanted.add(pattern, node.namespace, remapped)

    def _start(self) -> None:
        self._started_at = self._next_search = self._next_node_search = time.monotonic()
        self._wait_set = self._recorder.shared(SharedWaitSet, self._recorder.context)
        self._listener = self._hidden_node("topics")
        self._listen(Odometry, self._recorder.resolve_topic_name("odom"), self._on_tick)
        if self._parameters.wanted:
            self._bag.define(_EVENTS.type, definition_of(ParameterEvent))
            self._parameters.start(self._hidden_node("parameters"))
            self._listen(ParameterEvent, PARAMETER_EVENTS, self._on_parameter_event)

    def _hidden_node(self, purpose: str) -> Node:
        node = Node(
            f"_recorder_{purpose}",
            namespace=self._recorder.get_namespace(),
            context=self._recorder.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._nodes.append(node)
        return node

    def _listen(self, kind: Any, topic: str, take: Any) -> None:
        self._taps.append(Tap(self._listener, self._wait_set, kind, topic, take))
        self._taps[-1].subscribe(reliable=True, latched=False)

    def _search(self, now: float) -> None:
        self._next_search = now + POLL_PERIOD
        if self._topics.wanted:
            self._topics.search(self._listener, self._wait_set, now)
        if self._parameters.wanted:
            if now >= self._next_node_search:
                self._next_node_search = now + _NODE_SEARCH_PERIOD
                self._parameters.search()
            self._parameters.ask(now)

    def _on_tick(self, data: bytes, sent: int) -> None:
        with contextlib.suppress(BadMessageError):  # the recorder's own subscription tells of it
            check_simulation_time(stamp := stamp_of(data))
            self._timeline.tick(stamp, sent)

    def _on_parameter_event(self, data: bytes, sent: int) -> None:
        with contextlib.suppress(BadMessageError):
            is_wanted = self._parameters.hears(decoded(data, ParameterEvent), self._was_ready)
            if is_wanted and PARAMETER_EVENTS not in self._topics:
                self._hold(PARAMETER_EVENTS, _EVENTS, data, sent)

    def _hold(self, name: str, topic: Topic, data: Any, sent: int) -> None:
        if name not in self._tf_names or not self._bag.has_frames_of(data):
            self._timeline.hold((name, topic, data), sent, time.time_ns())

    def _write(self, now: int | None) -> None:
        for stamp, (name, topic, data) in self._timeline.release(now):
            if isinstance(data, ParameterEvent):
                data = event_bytes(data, stamp)
            self._bag.write_other(name, topic, stamp, data)
