"""Writes one vehicle's topics to a bag, and makes its clock and TF from the odometry."""

import copy
import json
from pathlib import Path
from typing import Any

from quadsim_ros.analysis.bags.decoding import UNREADABLE
from quadsim_ros.analysis.bags.new_bag import NewBag
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.runtime.frames import fixed_frames
from quadsim_ros.runtime.topics import TOPICS, absolute
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.vehicle import Vehicle


class BagWriter:
    def __init__(self, path: Path, namespace: str = "") -> None:
        self.path, self._namespace = path, namespace
        self._bag = NewBag(path)
        self._store = self._bag.types
        self.flush, self.close = self._bag.flush, self._bag.close
        self._with_tf = self._keeps_clock = True

    def of(self, namespace: str) -> "BagWriter":
        """The same bag, for the topics of one of its vehicles."""
        view = copy.copy(self)
        view._namespace, view._keeps_clock = namespace, self._keeps_clock
        self._keeps_clock = False
        return view

    def begin_flight(self, settings: dict[str, Any]) -> None:
        """Note the settings in the bag's metadata."""
        self._bag.note("quadsim_seed", str(settings["seed"]))
        self._bag.note("quadsim_settings", json.dumps(settings))
        self._with_tf = settings["simulator"]["publish_tf"]

    def write_fixed_frames(self, stamp: int, vehicle: Vehicle, view: View) -> None:
        time = self._new("builtin_interfaces/msg/Time", *divmod(stamp, NANOSECONDS))
        transforms = [
            self._transform(
                self._new("std_msgs/msg/Header", time, frame.parent),
                frame.name,
                frame.position,
                frame.orientation,
            )
            for frame in fixed_frames(vehicle, self._namespace, view)
        ]
        if self._with_tf:
            self._write_new("/tf_static", stamp, transforms)

    def write(self, topic: str, stamp: int, data: bytes | memoryview) -> None:
        self._bag.write(absolute(topic, self._namespace), TOPICS[topic], stamp, data)

    def write_clock_and_pose(self, stamp: int, odometry_data: bytes) -> bool:
        """False if it is garbled."""
        try:
            odometry: Any = self._store.deserialize_cdr(odometry_data, TOPICS["odom"].type)
        except UNREADABLE:
            return False
        if self._keeps_clock:
            self._write_new("/clock", stamp, odometry.header.stamp)
        if self._with_tf:
            p, q = odometry.pose.pose.position, odometry.pose.pose.orientation
            pose = (p.x, p.y, p.z), (q.x, q.y, q.z, q.w)
            self._write_new(
                "/tf", stamp, [self._transform(odometry.header, odometry.child_frame_id, *pose)]
            )
        return True

    def _new(self, kind: str, *fields: Any) -> Any:
        return self._store.types[kind](*fields)

    def _transform(self, header: Any, child: str, position: Any, orientation: Any) -> Any:
        transform = self._new(
            "geometry_msgs/msg/Transform",
            self._new("geometry_msgs/msg/Vector3", *position),
            self._new("geometry_msgs/msg/Quaternion", *orientation),
        )
        return self._new("geometry_msgs/msg/TransformStamped", header, child, transform)

    def _write_new(self, topic: str, stamp: int, content: Any) -> None:
        kind = TOPICS[topic].type
        self.write(topic, stamp, self._store.serialize_cdr(self._new(kind, content), kind))
