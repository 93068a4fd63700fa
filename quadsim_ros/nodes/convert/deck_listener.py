"""Fills a VehicleState from one vehicle's public topics."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from quadsim_ros.bags.worlds import WorldReader
from quadsim_ros.deck.live.vehicle_state import Cloud, VehicleState
from quadsim_ros.deck.readouts import BatteryReading, RotorReading
from quadsim_ros.deck.vehicle_view import Pose
from quadsim_ros.events import Event
from quadsim_ros.kernel import NANOSECONDS, Floats
from quadsim_ros.maths.quaternions import heading
from quadsim_ros.nodes.convert.asset_topic import AssetListener
from quadsim_ros.nodes.support.base import StackNode, qos_profile
from quadsim_ros.nodes.support.cdr_templates import decoded
from quadsim_ros.nodes.support.from_content import message_type
from quadsim_ros.nodes.support.messages import (
    BadMessageError,
    check_finite,
    check_simulation_time,
    from_stamp,
    json_object,
    read_events,
    read_values,
    xyz,
    xyzw,
)
from quadsim_ros.sensors.lidar import POINTS, Lidar
from quadsim_ros.simulation.scanner import POINT
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.stack.topics import TOPICS, absolute

_IMAGES = "camera/image_raw"
_POSES_KEPT = 40  # one comes in each frame, and a sweep takes up to a second
_EVENTS_KEPT = 50  # beside the first of each kind, which may explain the outcome


class DeckListener:
    """Keeps `state` up to date. A slow deck drops messages, and holds nobody up."""

    def __init__(self, node: StackNode, namespace: str, simulator_namespace: str) -> None:
        self.state = VehicleState()
        self._node, self._namespace, self._simulator = node, namespace, simulator_namespace
        self._subscriptions: dict[str, Any] = {}
        self._speeds: Floats | None = None
        self._unread: dict[str, bytes] = {}
        self._has_details = self._has_summary = False
        self._assets = node.shared(AssetListener, node)
        self._worlds, self._assets_seen = WorldReader(self._assets.store), 0
        self._outcome: dict[str, Any] = {}
        self._details = {
            "rotors/telemetry": self._on_telemetry,
            "battery_state": self._on_battery,
            "mission/setpoint": self._on_setpoint,
            "mission/status": self._on_mission,
            "controller/status": self._on_controller,
        }
        for topic, callback in {
            "sim/settings": self._on_settings,
            "sim/summary": self._on_summary,
            "sim/outcome": self._on_outcome,
            "vehicle/description": self._on_description,
            "mission/path": self._on_path,
            "events": self._on_events,
            "rotors/state": self._on_rotors,
            "odom": self._on_odometry,
            "/diagnostics": self._on_diagnostics,
        }.items():
            self._subscribe(topic, callback)
        # These are taken always: while time stands still, they would not come again.
        for topic in self._details:
            self._subscribe(topic, functools.partial(self._unread.__setitem__, topic), raw=True)

    def watch(self, details: bool, camera: bool, cloud: bool) -> None:
        """Call it each frame. Details are decoded, and images and clouds taken, only if shown."""
        if self._assets_seen != self._assets.store.messages:
            self._assets_seen = self._assets.store.messages
            self.state.world = self.state.world and self._worlds.read(self.state.settings)
            self._dress_vehicle()
        self._keep_subscribed(_IMAGES, self._on_image, camera)
        self._keep_subscribed(POINTS, self._on_cloud, cloud and self.state.lidar is not None)
        # The vehicle's description would not tell, since it leaves out the overrides.
        if camera and self.state.settings and not self._has_summary:
            name = self._subscriptions[_IMAGES].topic_name
            self.state.has_camera = bool(self._node.count_publishers(name))
        while details and self._unread:
            topic, data = self._unread.popitem()
            try:
                _guarded(self._details[topic], decoded(data, message_type(topic)))
            except BadMessageError as error:
                name = self._subscriptions[topic].topic_name
                self._node.warn_rarely(name, f"dropped a message on {name}: {error}")
        self._has_details = details

    def close(self) -> None:
        """Remove every subscription."""
        while self._subscriptions:
            self._node.subscribed.remove(self._subscriptions.popitem()[1])

    def _keep_subscribed(self, topic: str, callback: Callable[[Any], None], wanted: bool) -> None:
        if wanted and topic not in self._subscriptions:
            self._subscribe(topic, callback)
        elif topic in self._subscriptions and not wanted:
            self._node.subscribed.remove(self._subscriptions.pop(topic))

    def _subscribe(self, topic: str, callback: Callable[[Any], None], raw: bool = False) -> None:
        kind, kept = message_type(topic), TOPICS[topic].kept
        depth = kept or (32 if topic == "/diagnostics" else 1)  # every simulator shares it
        qos = qos_profile(reliable=kept > 0, latched=kept > 0, depth=depth)
        is_the_simulators = topic in ("sim/summary", "sim/outcome")
        name = absolute(topic, self._simulator if is_the_simulators else self._namespace)
        guarded = functools.partial(_guarded, callback)
        self._subscriptions[topic] = self._node.subscribed.add(kind, name, guarded, qos, raw)

    @property
    def _epoch(self) -> int:
        return int(self.state.setting("epoch_ns", 0))

    def _on_settings(self, message: Any) -> None:
        settings, state = json_object(message.data), self.state
        flight = int(settings["epoch_ns"]), settings["stack"]
        if flight != (state.setting("epoch_ns"), state.setting("stack")):
            shift = (settings["epoch_ns"] - self._epoch) / NANOSECONDS
            since = (replace(event, time=event.time - shift) for event in state.events)
            state.events = tuple(event for event in since if event.time >= 0 and shift >= 0)
            state.pose, state.has_stack_ended, self._has_summary = None, False, False
            sensors = load_vehicle(
                settings["vehicle"], settings["simulator"].get("overrides")
            ).sensors
            state.lidar = sensors.effective(Lidar) if sensors.has("lidar") else None
            state.cloud, state.recent_poses = None, ()
        state.world, state.settings = self._worlds.read(settings), settings
        self._assets.follow(settings)
        self._show_outcome()

    def _on_outcome(self, message: Any) -> None:
        self._outcome = json_object(message.data)
        self._show_outcome()

    def _show_outcome(self) -> None:
        """The outcome and the settings of a flight may come in either order."""
        state = self.state
        if not state.has_stack_ended:
            told = self._outcome if self._outcome.get("epoch_ns") == self._epoch else {}
            state.outcome, state.ended_as = (str(told.get(k, "")) for k in ("outcome", "ended_as"))

    def _on_summary(self, message: Any) -> None:
        state, self._has_summary = self.state, True
        if state.is_spawned:  # it may only be deleted, and another of its name be here already
            return
        state.outcome = str(json_object(message.data)["outcome"])
        state.ended_as, state.has_stack_ended = state.ended_as or state.outcome, True
        self._outcome = {}  # the next stack counts its epochs from zero too

    def _on_description(self, message: Any) -> None:
        if (vehicle := load_vehicle(json_object(message.data))) != self.state.vehicle:
            self.state.vehicle = vehicle
            self._dress_vehicle()

    def _dress_vehicle(self) -> None:
        vehicle = self.state.vehicle
        if vehicle and (drawn := self._assets.store.vehicle(vehicle)) != self.state.drawn_vehicle:
            self.state.drawn_vehicle = drawn

    def _on_path(self, message: Any) -> None:
        self.state.plan = np.reshape([xyz(each.pose.position) for each in message.poses], (-1, 3))

    def _on_events(self, message: Any) -> None:
        new = [event for event in read_events(message, self._epoch) if event.time >= 0]
        events = sorted({*self.state.events, *new})
        firsts: dict[str, Event] = {event.kind: event for event in reversed(events)}
        self.state.events = tuple(sorted({*firsts.values(), *events[-_EVENTS_KEPT:]}))

    def _on_rotors(self, message: Any) -> None:
        check_finite(message.velocity)
        self._speeds = np.array(message.velocity)

    def _on_odometry(self, message: Any) -> None:
        check_simulation_time(stamp := from_stamp(message.header.stamp))
        time, pose = (stamp - self._epoch) / NANOSECONDS, message.pose.pose
        rotors = self.state.rotors if self._has_details else ()
        thrusts = np.array([rotor.thrust_n for rotor in rotors]) if rotors else None
        if time >= 0:
            place = np.array(xyz(pose.position)), np.array(xyzw(pose.orientation))
            self.state.pose = Pose(time, *place, self._speeds, thrusts)
            earlier = (each for each in self.state.recent_poses[-_POSES_KEPT:] if each.time < time)
            self.state.recent_poses = (*earlier, self.state.pose) if self.state.lidar else ()
            self.state.speed = math.hypot(*xyz(message.twist.twist.linear))

    def _on_diagnostics(self, message: Any) -> None:
        for entry in message.status:
            if entry.name == absolute("simulator", self._simulator):
                self.state.real_time_factor = float(read_values(message)["real_time_factor"])
                self.state.simulator_state = entry.message

    def _on_telemetry(self, message: Any) -> None:
        rotors = []
        for entry in message.status:
            values = {pair.key: float(pair.value) for pair in entry.values}
            check_finite(values.values())
            rotors.append(RotorReading(**values, level=entry.level[0], condition=entry.message))
        self.state.rotors = tuple(rotors)

    def _on_battery(self, message: Any) -> None:
        check_finite(values := (message.voltage, message.current, message.percentage))
        self.state.battery = BatteryReading(*values)

    def _on_setpoint(self, message: Any) -> None:
        wanted = message.points[0].transforms[0]
        self.state.setpoint = xyz(wanted.translation), heading(xyzw(wanted.rotation))

    def _on_mission(self, message: Any) -> None:
        self.state.mission = read_values(message)
        if self.state.setting("simulator.firmware"):  # there is no controller/status to tell
            self.state.armed = self.state.mission.get("armed") == "1"

    def _on_controller(self, message: Any) -> None:
        values = read_values(message)
        self.state.commander, self.state.armed = values["commander"], values["armed"] == "1"
        self.state.outside = values.get("outside", "")
        self.state.saturated = bool(message.status[0].level[0])

    def _on_image(self, message: Any) -> None:
        if message.width * message.height:
            shape = message.height, message.width, 3
            self.state.image = np.frombuffer(message.data, np.uint8).reshape(shape)
            self.state.image_stamp = from_stamp(message.header.stamp)

    def _on_cloud(self, message: Any) -> None:
        points = np.frombuffer(message.data, POINT)
        if not all(np.isfinite(points[key]).all() for key in ("x", "y", "z", "time")):
            raise BadMessageError("it has a point that is not finite")
        if (time := from_stamp(message.header.stamp) - self._epoch) >= 0:
            self.state.cloud = Cloud(time / NANOSECONDS, points)


def _guarded(callback: Callable[[Any], None], message: Any) -> None:
    try:
        callback(message)
    except (ValueError, KeyError, IndexError, TypeError, OverflowError) as error:
        raise BadMessageError(str(error)) from None
