"""Gathers each tick's sensor samples from their topics, which arrive in any order."""

import functools
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from quadsim_ros.nodes.convert.sensor_topics import AIDING_TOPICS, READERS, SENSOR_OF, absent_topics
from quadsim_ros.nodes.support.base import message_type, qos_profile
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import check_simulation_time, from_stamp
from quadsim_ros.sensors.registry import SAMPLES
from quadsim_ros.stack.topics import QUEUE_DEPTH

_LONGEST_BACKLOG = 3  # ticks: when free-running, a sample that is this late is given up


class SensorSync:
    """sim/sensors lists what each tick brings, so a silent sensor is told from a slow message."""

    def __init__(
        self, node: Follower, on_repeat: Callable[[], None], topics: Iterable[str] = AIDING_TOPICS
    ) -> None:
        """`on_repeat` is called when the tick that was taken last comes again."""
        self._node, self._on_repeat, self._topics = node, on_repeat, tuple(topics)
        self._subscriptions: dict[str, Any] = {}
        self._subscribe(absent=[])  # before the vehicle is known, so as to hear its first tick
        node.subscribe("sim/sensors", self._on_tick)

    def _subscribe(self, absent: list[str]) -> None:
        """A subscription alone would put an absent sensor's topic on the graph."""
        subscribed, qos = self._node.subscribed, qos_profile(reliable=False, latched=False)
        for topic in self._topics:
            if topic in absent and topic in self._subscriptions:
                subscribed.remove(self._subscriptions.pop(topic))
            elif topic not in absent and topic not in self._subscriptions:
                take = functools.partial(self._on_sample, topic)
                self._subscriptions[topic] = subscribed.add(
                    message_type(topic), topic, take, qos, False
                )

    def restart(self) -> None:
        config = self._node.config
        self._subscribe(absent_topics(config.vehicle.sensors) if config else [])
        self.samples = np.zeros(1, SAMPLES)
        self._ticks: deque[tuple[int, list[str]]] = deque(maxlen=QUEUE_DEPTH)
        self._heard: dict[str, dict[int, dict[str, Any]]] = {topic: {} for topic in READERS}
        self._used_up_to = dict.fromkeys(READERS, self._node.epoch - 1)
        self._announced = self._taken = self._given_up_before = -1

    def take(self) -> int | None:
        """Fill `samples` with the oldest tick, and return its stamp; None if it is not whole."""
        config = self._node.config
        if not (config and self._ticks):
            return None
        stamp, topics = self._ticks[0]
        ready = self._ready(stamp, topics)
        overdue = not config.lockstep and len(self._ticks) > _LONGEST_BACKLOG
        if len(ready) < len(topics) and not overdue and stamp >= self._given_up_before:
            return None
        self._ticks.popleft()
        samples = self.samples[0]
        for topic in self._topics:
            samples[SENSOR_OF[topic]]["fresh"] = False
        for topic, taken in ready.items():
            sample, heard = samples[SENSOR_OF[topic]], self._heard[topic]
            for name, value in heard[taken].items():
                sample[name] = value
            sample["fresh"], self._used_up_to[topic] = True, taken
            self._heard[topic] = {later: heard[later] for later in heard if later > taken}
        samples["gnss"]["time"] = self._used_up_to["gnss/fix"] - self._node.epoch
        self._taken = stamp
        return stamp

    def _ready(self, stamp: int, topics: list[str]) -> dict[str, int]:
        """Those of a tick's topics that have come, with their stamps. A fix's is older."""
        fixes = self._heard["gnss/fix"].keys() & self._heard["gnss/velocity"].keys()
        fix_stamp = min((taken for taken in fixes if taken <= stamp), default=-1)
        stamps = {topic: fix_stamp if SENSOR_OF[topic] == "gnss" else stamp for topic in topics}
        return {topic: taken for topic, taken in stamps.items() if taken in self._heard[topic]}

    def _on_sample(self, topic: str, message: Any) -> None:
        stamp = from_stamp(message.header.stamp)
        check_simulation_time(stamp)
        if self._node.config and stamp > self._used_up_to[topic]:
            heard = self._heard[topic]
            heard.setdefault(stamp, READERS[topic](message))
            if len(heard) > QUEUE_DEPTH:
                del heard[next(iter(heard))]

    def _on_tick(self, message: Any) -> None:
        stamp = from_stamp(message.stamp)
        if not self._node.is_of_this_flight(stamp):
            return
        self._node.ticking = True
        if stamp > self._announced:
            self._announced = stamp
            sent = message.frame_id.split()
            self._ticks.append((stamp, [topic for topic in sent if topic in self._subscriptions]))
        elif stamp == self._taken:
            self._on_repeat()
        # A tick that comes again brings its own samples again, but none of an earlier one.
        elif stamp == self._announced:
            self._given_up_before = stamp
