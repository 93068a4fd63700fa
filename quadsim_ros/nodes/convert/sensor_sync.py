"""Gathers each tick's sensor samples from their topics, which arrive in any order."""

import functools
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from quadsim_ros.nodes.convert.sensor_topics import PresentTopics, read_sample
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import check_simulation_time, from_stamp
from quadsim_ros.sensors.registry import SAMPLES
from quadsim_ros.stack.topics import LATE_TOPICS, QUEUE_DEPTH, SAMPLE_TOPICS, SENSOR_OF

_LONGEST_BACKLOG = 3  # ticks: when free-running, a sample that is this late is given up


class SensorSync:
    """Collects the samples on `topics` into `samples`, one tick at a time.

    sim/sensors lists what each tick brings, which tells a silent sensor from a slow message.
    """

    def __init__(
        self, node: Follower, on_repeat: Callable[[], None], topics: Iterable[str] = SAMPLE_TOPICS
    ) -> None:
        """`on_repeat` is called when the tick that was taken last comes again."""
        self._node, self._on_repeat = node, on_repeat
        self._subscriptions = PresentTopics(topics, self._subscribe, node.subscribed.remove)
        self._subscriptions.follow(None)  # at once, so as to hear the first tick
        node.subscribe("sim/sensors", self._on_tick)

    def restart(self) -> None:
        """Forget the flight before, and listen to the sensors that the new vehicle has."""
        self._subscriptions.follow(self._node.config.vehicle if self._node.config else None)
        self.samples = np.zeros(1, SAMPLES)
        self._ticks: deque[tuple[int, list[str]]] = deque(maxlen=QUEUE_DEPTH)
        self._heard: dict[str, dict[int, dict[str, Any]]] = {topic: {} for topic in SENSOR_OF}
        self._used_up_to = dict.fromkeys(SENSOR_OF, self._node.epoch - 1)
        self._announced = self._taken = self._given_up_before = -1

    def take(self, has_the_rest: Callable[[int], bool] = lambda stamp: True) -> int | None:
        """Fill `samples` with the oldest tick, and return its stamp; None if it is not whole.

        `has_the_rest` says whether all else that the caller needs for that tick has come.
        """
        config = self._node.config
        if not (config and self._ticks):
            return None
        stamp, topics = self._ticks[0]
        ready = self._ready(stamp, topics)
        overdue = not config.lockstep and len(self._ticks) > _LONGEST_BACKLOG
        is_whole = len(ready) == len(topics) and has_the_rest(stamp)
        if not is_whole and not overdue and stamp >= self._given_up_before:
            return None
        self._ticks.popleft()
        samples = self.samples[0]
        for topic in self._subscriptions:
            samples[SENSOR_OF[topic]]["fresh"] = False
        for topic, taken in ready.items():
            sample, heard = samples[SENSOR_OF[topic]], self._heard[topic]
            for name, value in heard[taken].items():
                sample[name] = value
            sample["fresh"], self._used_up_to[topic] = True, taken
            if topic in LATE_TOPICS:
                sample["time"] = taken - self._node.epoch
            self._heard[topic] = {later: heard[later] for later in heard if later > taken}
        self._taken = stamp
        return stamp

    @property
    def latest(self) -> int:
        """The stamp of the latest tick that has been announced."""
        return max(self._announced, self._node.epoch)

    def _subscribe(self, topic: str) -> Any:
        return self._node.subscribe(topic, functools.partial(self._on_sample, topic))

    def _ready(self, stamp: int, topics: list[str]) -> dict[str, int]:
        """Those of a tick's topics that have come, with their stamps."""
        stamps = {one: self._oldest(one, stamp) if one in LATE_TOPICS else stamp for one in topics}
        return {topic: taken for topic, taken in stamps.items() if taken in self._heard[topic]}

    def _oldest(self, topic: str, tick: int) -> int:
        """The oldest stamp up to the tick's that has come on all topics of this one's sensor."""
        sensor = SENSOR_OF[topic]
        heard = (set(self._heard[one]) for one in self._subscriptions if SENSOR_OF[one] == sensor)
        return min((taken for taken in set.intersection(*heard) if taken <= tick), default=-1)

    def _on_sample(self, topic: str, message: Any) -> None:
        stamp = from_stamp(message.header.stamp)
        check_simulation_time(stamp)
        if self._node.config and stamp > self._used_up_to[topic]:
            heard = self._heard[topic]
            heard.setdefault(stamp, read_sample(topic, message))
            if len(heard) > QUEUE_DEPTH:
                del heard[next(iter(heard))]

    def _on_tick(self, message: Any) -> None:
        stamp = from_stamp(message.stamp)
        if not self._node.is_of_this_flight(stamp):
            return
        self._node.ticking = True
        if stamp > self._announced:
            self._announced = stamp
            sent = [each for each in message.frame_id.split() if each in self._subscriptions.topics]
            # Only the overrides have that sensor. In lockstep the tick is then repeated.
            for topic in (each for each in sent if each not in self._subscriptions):
                self._subscriptions[topic] = self._subscribe(topic)
            self._ticks.append((stamp, sent))
        elif stamp == self._taken:
            self._on_repeat()
        # A tick that comes again brings its own samples again, but none of an earlier one.
        elif stamp == self._announced:
            self._given_up_before = stamp
