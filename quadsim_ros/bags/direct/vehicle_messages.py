"""The messages that one vehicle's nodes would have published, from the log of its ticks."""

import functools
import itertools
import json
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from quadsim_ros.bags.cdr import Restamper
from quadsim_ros.bags.direct.camera_messages import CameraMessages
from quadsim_ros.bags.direct.sensor_rows import sensor_rows
from quadsim_ros.bags.direct.serialiser import RowSerialiser, Serialiser
from quadsim_ros.bags.writer import BagWriter
from quadsim_ros.kernel import NANOSECONDS, Indices, Records, nanoseconds
from quadsim_ros.physics.state import world_time
from quadsim_ros.sensors.lidar import Lidar
from quadsim_ros.simulation.direct_vehicle import DirectVehicle
from quadsim_ros.simulation.scanner import Scanner
from quadsim_ros.simulation.stretch import Stretch
from quadsim_ros.stack.frames import fixed_frames, frame_name, rotor_names
from quadsim_ros.stack.messages.assets import files_of
from quadsim_ros.stack.messages.content import Content, event_content, header
from quadsim_ros.stack.messages.guidance import controller_status, mission_status, path, status_key
from quadsim_ros.stack.messages.lidar import lidar_content
from quadsim_ros.stack.messages.markers import MovingMarkers, fixed_markers
from quadsim_ros.stack.messages.settings import SharedSettings
from quadsim_ros.stack.messages.telemetry import battery_state, progress, rotor_telemetry
from quadsim_ros.stack.topics import LATE_TOPICS, MOTOR_FIELDS, TOPICS, absolute
from quadsim_ros.stack.urdf import robot_description

# A topic, the times in ns at which its messages are logged, and their bytes.
Messages: TypeAlias = tuple[str, list[int], list[bytes]]


class VehicleMessages:
    """`bag` is the vehicle's own view of it."""

    def __init__(
        self,
        vehicle: DirectVehicle,
        namespace: str,
        bag: BagWriter,
        shared: SharedSettings,
        serialiser: Serialiser,
    ) -> None:
        self._vehicle, self._spec, self._shared = vehicle, vehicle.spec, shared
        self._namespace, self.bag, self._serialiser = namespace, bag, serialiser
        self._world, self._body = shared.simulator.world_frame, frame_name(namespace, "base_link")
        self._rotors = rotor_names(len(self._spec.rotors))
        self._cameras = CameraMessages(vehicle, namespace, shared.simulator)
        self.files = files_of(shared.world, shared.vehicle)
        self._moving = MovingMarkers(shared.world.obstacles)
        frames = fixed_frames(self._spec, namespace, shared.simulator.camera.view)
        self._description = robot_description(self._spec, frames)
        self._markers = fixed_markers(shared.world, self._spec, 0, self._world, self._body)
        self._scanner = Scanner(vehicle.simulation, self._spec.sensors.effective(Lidar))
        self._row_serialisers: dict[tuple[str, str], RowSerialiser] = {}
        self._mission, self._controller = (
            Restamper(functools.partial(serialiser.one, TOPICS[f"{node}/status"].type))
            for node in ("mission", "controller")
        )

    def one(self, topic: str, stamp: int, content: Content) -> Messages:
        """A single message."""
        return topic, [stamp], [self._serialiser.one(TOPICS[topic].type, content)]

    def begin(self) -> Iterator[Messages]:
        """What is published once, before time passes. It notes the settings in the bag too."""
        shared, view = self._shared, self._shared.simulator.camera.view
        settings = shared.plain()
        self.bag.begin_flight(settings)
        self.bag.write_fixed_frames(0, self._spec, view)
        yield self.one("sim/settings", 0, {"data": json.dumps(settings)})
        yield self.one("vehicle/description", 0, {"data": json.dumps(settings["vehicle"])})
        yield self.one("robot_description", 0, {"data": self._description})
        yield self.one("markers", 0, self._markers)
        yield self.one("sim/epoch", 0, header(0))

    def of(self, stretch: Stretch) -> Iterator[Messages]:
        """Those of a stretch but for its frames, topic by topic, in the order of a tick."""
        if len(stretch.times):
            for camera, topic, content in self._cameras.gimbals(stretch):
                yield from self._rows(topic, stretch.times, content, camera)
            yield from self._motion(stretch)
            yield from self._sensors(stretch)
            yield from self._sweeps(stretch)
            yield from self._telemetry(stretch)
            yield from self._estimate(stretch) if self._vehicle.has_estimate else ()
            yield from self._setpoints(stretch)
            yield from self._statuses(stretch)
            yield from self._commands(stretch)
        for time, points in stretch.paths:
            yield self.one("mission/path", time, path(points, time, 0, self._world))
        for event, source in stretch.events:
            yield self.one("events", nanoseconds(event.time), event_content(event, 0, source))

    def progress(self, stamp: int, factor: float) -> Messages:
        """For /diagnostics, with the flight's speed against real time."""
        node = absolute("simulator", self._namespace)
        content = progress(node, self._spec, stamp, factor, self._vehicle.state)
        return self.one("/diagnostics", stamp, content | {"header": header(stamp)})

    def _rows(
        self, topic: str, times: Indices, content: Content, source: str = ""
    ) -> Iterator[Messages]:
        """`source` tells apart messages on one topic that differ in more than their numbers."""
        if len(times):
            if (key := (topic, source)) not in self._row_serialisers:
                self._row_serialisers[key] = RowSerialiser(self._serialiser, TOPICS[topic].type)
            yield topic, times.tolist(), self._row_serialisers[key].rows(content)

    def _odometry(self, times: Indices, rows: Records, **covariances: Any) -> Content:
        return {
            "header": header(times, self._world),
            "child_frame_id": self._body,
            "pose": ((rows["position"], rows["orientation"]), covariances.get("pose", [0.0] * 36)),
            "twist": ((rows["velocity_body"], rows["rates"]), covariances.get("twist", [0.0] * 36)),
        }

    def _motion(self, stretch: Stretch) -> Iterator[Messages]:
        times, truth, count = stretch.times, stretch.ticks["truth"], len(self._rotors)
        if self.bag.keeps_clock:
            yield from self._rows("/clock", times, {"clock": divmod(times, NANOSECONDS)})
        if self.bag.has_moving_tf:
            pose = truth["odometry"]["position"], truth["odometry"]["orientation"]
            transform = header(times, self._world), self._body, pose
            yield from self._rows("/tf", times, {"transforms": [transform]})
        yield from self._rows("odom", times, self._odometry(times, truth["odometry"]))
        joints = (truth["rotors"][key][:, :count] for key in ("angles", "speeds", "torques"))
        content: Content = dict(zip(("position", "velocity", "effort"), joints, strict=True))
        content |= {"header": header(times, self._body), "name": self._rotors}
        yield from self._rows("rotors/state", times, content)

    def _sensors(self, stretch: Stretch) -> Iterator[Messages]:
        for sensor in self._spec.sensors.simulated:
            if not sensor.present or sensor.name == Lidar.name:
                continue
            samples = stretch.ticks["samples"][sensor.name]
            stamps, samples = stretch.times[samples["fresh"]], samples[samples["fresh"]]
            own_frame = frame_name(self._namespace, sensor.frame)
            for message in sensor.messages() if len(samples) else ():
                frame = self._world if message.in_world else own_frame
                taken_at, late = stamps, 0.0
                if message.topic in LATE_TOPICS:
                    taken_at, late = samples["time"], self._spec.sensors.latency(sensor.name)
                content = sensor_rows(message, samples) | {"header": header(taken_at, frame)}
                if message.type.endswith("Odometry"):
                    content["child_frame_id"] = own_frame
                yield from self._rows(message.topic, taken_at + nanoseconds(late), content)

    def _sweeps(self, stretch: Stretch) -> Iterator[Messages]:
        lidar, samples = self._scanner.lidar, stretch.ticks["samples"]["lidar"]
        for row in np.flatnonzero(samples["fresh"]).tolist():
            scan = self._scanner.scan(samples[row]["sweep"], stretch.others(row))
            stamp, frame = int(samples[row]["time"]), frame_name(self._namespace, lidar.frame)
            for topic in (message.topic for message in lidar.messages()):
                content = lidar_content(topic, lidar, scan) | {"header": header(stamp, frame)}
                yield self.one(topic, stamp + nanoseconds(lidar.latency), content)

    def _telemetry(self, stretch: Stretch) -> Iterator[Messages]:
        rows = stretch.telemetry_rows
        times, readings = stretch.times[rows], stretch.readings(rows)
        wind = stretch.states["wind"]["velocity"][rows]
        yield from self._rows("wind", times, {"header": header(times, self._world), "vector": wind})
        wrench = {"wrench": (readings["force"], readings["torque"])}
        yield from self._rows("wrench", times, {"header": header(times, self._body), **wrench})
        for row, time, reading in zip(rows.tolist(), times.tolist(), readings, strict=True):
            state = stretch.states[row]
            content = rotor_telemetry(self._spec, state, reading)
            yield self.one("rotors/telemetry", time, content | {"header": header(time, self._body)})
            if self._moving.obstacles:
                markers = self._moving.at(world_time(state), time, self._world)
                yield self.one("markers/moving", time, markers)

    def frames(self, stretch: Stretch) -> Iterator[Messages]:
        """The cameras', in the order of time, if the recorder's settings ask for them."""
        if self._shared.peers["recorder"]["camera"]:
            yield from itertools.starmap(self.one, self._cameras.frames(stretch))

    def _estimate(self, stretch: Stretch) -> Iterator[Messages]:
        times, estimates = stretch.times, stretch.ticks["estimate"]
        if self._vehicle.plan.firmware:
            is_told = stretch.has_setpoint & np.isfinite(estimates["odometry"]["position"][:, 0])
            content = self._odometry(times[is_told], estimates["odometry"][is_told])
            return self._rows("firmware/odometry", times[is_told], content)
        covariances = {part: estimates[f"{part}_covariance"] for part in ("pose", "twist")}
        content = self._odometry(times, estimates["odometry"], **covariances)
        return self._rows("odometry/filtered", times, content)

    def _setpoints(self, stretch: Stretch) -> Iterator[Messages]:
        rows = stretch.has_setpoint
        times, guidance = stretch.times[rows], stretch.ticks["guidance"]
        content: Content = {"header": header(times, self._world), "joint_names": [self._body]}
        content["points"] = [_point(guidance[key][rows], times) for key in ("now", "next")]
        return self._rows("mission/setpoint", times, content)

    def _statuses(self, stretch: Stretch) -> Iterator[Messages]:
        """The battery's, the mission's and the controller's, which go with each setpoint."""
        for row in np.flatnonzero(stretch.has_setpoint).tolist():
            time, tick = int(stretch.times[row]), stretch.ticks[row]
            battery = battery_state(self._spec, stretch.states[row], tick["truth"]["battery"])
            yield self.one("battery_state", time, battery | {"header": header(time, self._body)})
            guidance, words = tick["guidance"], self._vehicle.status_at(time)
            key, parts = (words, status_key(guidance)), (guidance, len(self._rotors), *words)
            data = self._mission.stamped(time, key, mission_status, *parts)
            yield "mission/status", [time], [data]
            if "controller" in self._shared.peers and time < stretch.controlled_until:
                commander = "supervisor" if guidance["failsafe"] else "mission"
                values = commander, bool(guidance["armed"]), "ended", *tick["controller"].item()
                data = self._controller.stamped(time, values, controller_status, *values)
                yield "controller/status", [time], [data]

    def _commands(self, stretch: Stretch) -> Iterator[Messages]:
        frame = self._body if self._vehicle.plan.firmware else ""
        for is_throttle, (topic, field) in enumerate(MOTOR_FIELDS.items()):
            rows = stretch.commands["throttle"] == is_throttle
            rows &= stretch.times < stretch.controlled_until
            times, values = stretch.times[rows], stretch.commands["values"][rows]
            content: Content = {"header": header(times, frame), "name": self._rotors}
            yield from self._rows(topic, times, content | {field: values[:, : len(self._rotors)]})


def _point(points: Records, start: Indices) -> Content:
    return {
        "transforms": [(points["position"], points["orientation"])],
        "velocities": [{"linear": points["velocity"], "angular": {"z": points["yaw_rate"]}}],
        "accelerations": [{"linear": points["acceleration"]}],
        "time_from_start": divmod(points["time"] - start, NANOSECONDS),
    }
