"""Gathers, for the user's controller in its node, all that `now` holds besides the odometry."""

import functools
import json
from typing import Any

import numpy as np

from quadsim_ros.control.reference import GUIDANCE
from quadsim_ros.kernel import Floats, Records
from quadsim_ros.nodes.convert.course import CourseListener
from quadsim_ros.nodes.convert.sensor_sync import SensorSync
from quadsim_ros.nodes.convert.tick_messages import OdometryReader
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.cdr_templates import stamp_of
from quadsim_ros.nodes.support.follower import Follower
from quadsim_ros.nodes.support.messages import check_finite, from_stamp
from quadsim_ros.physics.readings import FEEDBACK
from quadsim_ros.simulation.hooks.now import Observer, Snapshot


class _FleetTopics:
    """The latest state of every vehicle in the fleet. The nodes of a process share it."""

    def __init__(self, node: StackNode, topics: dict[str, list[str]]) -> None:
        self.stamps = {topic: -1 for pair in topics.values() for topic in pair}
        self.motions: dict[str, Floats] = dict.fromkeys(topics, np.zeros(0))
        self.speeds = dict(self.motions)
        for name, (odometry, rotors) in topics.items():
            feedback = np.zeros(1, FEEDBACK)
            parts = OdometryReader(feedback, False), Observer(feedback, np.zeros(1, GUIDANCE), 0)
            on_odometry = functools.partial(self._on_odometry, name, odometry, *parts)
            node.subscribe("odom", on_odometry, name=odometry, raw=True)
            on_rotors = functools.partial(self._on_rotors, name, rotors)
            node.subscribe("rotors/state", on_rotors, name=rotors)

    def _on_odometry(
        self, name: str, topic: str, reader: OdometryReader, observer: Observer, data: bytes
    ) -> None:
        reader.read(data)
        self.motions[name], self.stamps[topic] = observer.observe(0), stamp_of(data)

    def _on_rotors(self, name: str, topic: str, message: Any) -> None:
        self.speeds[name] = np.array(message.velocity)
        self.stamps[topic] = from_stamp(message.header.stamp)


class NowTopics:
    """`fleet` is the wiring's JSON of this vehicle's name, and of each vehicle's two topics."""

    def __init__(self, node: Follower, feedback: Records, guidance: Records, fleet: str) -> None:
        self._node, self._feedback, self._guidance = node, feedback, guidance
        self._name, topics = json.loads(fleet or '["", {}]')
        self._fleet = node.shared(_FleetTopics, node, topics)
        self._sensors, self._course = SensorSync(node, lambda: None), CourseListener(node)
        node.subscribe("battery_state", self._on_battery)

    def restart(self, rotor_count: int) -> None:
        """Forget the flight before."""
        self._observer = Observer(self._feedback, self._guidance, rotor_count)
        self._sensors.restart()
        self._samples = [self._sensors.samples.tobytes()]
        self._sensed = self._battery_stamp = -1

    def lacking(self, stamp: int, setpoint_stamp: int) -> str:
        """A topic that has not come for that tick, or for its setpoint; empty if all have."""
        while (taken := self._sensors.take()) is not None:
            self._sensed = taken
            self._samples.append(self._sensors.samples.tobytes())
        if self._sensed < stamp:
            return "sim/sensors"
        if self._battery_stamp < setpoint_stamp:
            return "battery_state"
        if self._course.stamp < float(setpoint_stamp):
            return "mission/course"
        return next((topic for topic, heard in self._fleet.stamps.items() if heard < stamp), "")

    def snapshot(self, time: int) -> Snapshot:
        """Of the tick at that time, in ns since the reset, once nothing is lacking."""
        motions, speeds = self._fleet.motions, self._fleet.speeds
        everyone = {name: np.concatenate([motions[name], speeds[name]]) for name in motions}
        everyone[self._name] = self._observer.observe(time)
        samples, self._samples = b"".join(self._samples), []
        guide, pieces = self._course.guides.tobytes(), self._course.pieces
        return Snapshot(time, self._name, everyone, guide, pieces, samples)

    def _on_battery(self, message: Any) -> None:
        if self._node.is_of_this_flight(stamp := from_stamp(message.header.stamp)):
            check_finite(values := (message.voltage, message.current, message.percentage))
            self._feedback["battery"], self._battery_stamp = values, stamp
