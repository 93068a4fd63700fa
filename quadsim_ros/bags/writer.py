"""Writes one vehicle's topics to a bag, and makes its clock and TF from the odometry."""

import copy
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quadsim_ros.bags.decoding import UNREADABLE
from quadsim_ros.bags.new_bag import NewBag
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.cameras import NamedCamera
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.frames import fixed_frames, frame_name, resting_propellers
from quadsim_ros.stack.topics import GIMBAL_STATE, TOPICS, Topic, absolute


class BagWriter:
    """Writes the stack's topics of one vehicle to a new bag. Stamps are in ns."""

    def __init__(self, path: Path, namespace: str = "") -> None:
        self.path, self._namespace = path, namespace
        self._bag = NewBag(path)
        self.types = self._bag.types
        self.flush, self.close, self.define = self._bag.flush, self._bag.close, self._bag.define
        self._has_fixed_tf = self.has_moving_tf = self.keeps_clock = True
        self._remapped: Mapping[str, str] = {}
        self._frames: set[str] = set()  # those whose transforms it writes
        self._owners: dict[str, tuple[str, str]] = {}  # of each topic in the bag

    def of(self, namespace: str) -> "BagWriter":
        """A writer to the same bag for another namespace. Only the first one writes /clock."""
        view = copy.copy(self)
        view._namespace, view.keeps_clock = namespace, self.keeps_clock
        self.keeps_clock = False
        return view

    def remap(self, remapped: Mapping[str, str]) -> None:
        """Store these topics too under other, absolute names."""
        self._remapped = {**self._remapped, **remapped}

    def name_of(self, topic: str) -> str:
        """The absolute name under which one of the stack's topics is stored."""
        return self._remapped.get(topic) or absolute(topic, self._namespace)

    def claim(self, topic: str) -> bool:
        """Reserve a topic's name. False if another vehicle or topic has it, like /diagnostics."""
        claimant = self._namespace, topic
        return self._owners.setdefault(self.name_of(topic), claimant) == claimant

    def begin_flight(self, settings: dict[str, Any]) -> None:
        """Note the settings in the bag's metadata."""
        self._bag.note("quadsim_seed", str(settings["seed"]))
        self._bag.note("quadsim_settings", json.dumps(settings))
        publish_tf = settings["simulator"]["publish_tf"]
        self._has_fixed_tf = bool(publish_tf)
        self.has_moving_tf = bool(publish_tf) and publish_tf != "static"

    def write_fixed_frames(self, stamp: int, vehicle: Vehicle, view: View) -> None:
        """Write the frames of the sensors and propellers to /tf_static, unless TF is off."""
        time = self._new("builtin_interfaces/msg/Time", *divmod(stamp, NANOSECONDS))
        frames = fixed_frames(vehicle, self._namespace, view)
        frames += resting_propellers(vehicle, self._namespace)  # RViz needs each link's frame
        transforms = []
        for each in frames:
            header = self._new("std_msgs/msg/Header", time, each.parent)
            transforms.append(self._transform(header, each.name, each.position, each.orientation))
        if self._has_fixed_tf:
            self._write_new("/tf_static", stamp, transforms)
            self._frames.update(frame.name for frame in frames)
            links = (f"{camera.name}_link" for camera in vehicle.present_cameras)  # gimbals' too
            self._frames.update(frame_name(self._namespace, link) for link in links)
        if self.has_moving_tf:
            self._frames.add(frame_name(self._namespace, "base_link"))

    def has_frames_of(self, data: bytes) -> bool:
        """Whether a serialised TFMessage holds only frames that this writer makes by itself."""
        try:
            message: Any = self.types.deserialize_cdr(data, TOPICS["/tf"].type)
        except UNREADABLE:
            return False
        return all(each.child_frame_id in self._frames for each in message.transforms)

    def write(self, topic: str, stamp: int, data: bytes | memoryview) -> None:
        """Store a serialised message of one of the stack's topics."""
        self._bag.write(self.name_of(topic), TOPICS[topic], stamp, data)

    def write_other(self, name: str, topic: Topic, stamp: int, data: bytes) -> None:
        """Store a message of a user's topic, by its absolute name. Its type must be defined."""
        self._bag.write(name, topic, stamp, data)

    def write_clock_and_pose(self, stamp: int, odometry_data: bytes) -> bool:
        """Write /clock and /tf from a serialised Odometry. False if that is garbled."""
        try:
            odometry: Any = self.types.deserialize_cdr(odometry_data, TOPICS["odom"].type)
        except UNREADABLE:
            return False
        if self.keeps_clock:
            self._write_new("/clock", stamp, odometry.header.stamp)
        if self.has_moving_tf:
            p, q = odometry.pose.pose.position, odometry.pose.pose.orientation
            pose = (p.x, p.y, p.z), (q.x, q.y, q.z, q.w)
            transform = self._transform(odometry.header, odometry.child_frame_id, *pose)
            self._write_new("/tf", stamp, [transform])
        return True

    def write_gimbal_pose(self, stamp: int, camera: NamedCamera, state_data: bytes) -> bool:
        """Write /tf from a serialised message of NAME/gimbal_state. False if that is garbled."""
        kind = TOPICS[f"{camera.name}/{GIMBAL_STATE}"].type
        try:
            state: Any = self.types.deserialize_cdr(state_data, kind)
        except UNREADABLE:
            return False
        if self._has_fixed_tf:
            link, q = frame_name(self._namespace, f"{camera.name}_link"), state.quaternion
            transform = self._transform(state.header, link, camera.position, (q.x, q.y, q.z, q.w))
            self._write_new("/tf", stamp, [transform])
        return True

    def _new(self, kind: str, *fields: Any) -> Any:
        return self.types.types[kind](*fields)

    def _transform(self, header: Any, child: str, position: Any, orientation: Any) -> Any:
        translation = self._new("geometry_msgs/msg/Vector3", *position)
        rotation = self._new("geometry_msgs/msg/Quaternion", *orientation)
        transform = self._new("geometry_msgs/msg/Transform", translation, rotation)
        return self._new("geometry_msgs/msg/TransformStamped", header, child, transform)

    def _write_new(self, topic: str, stamp: int, content: Any) -> None:
        kind = TOPICS[topic].type
        self.write(topic, stamp, self.types.serialize_cdr(self._new(kind, content), kind))
