"""Publishes the vehicle's frames: /tf, /tf_static and robot_description."""

import importlib.util
import math
from typing import Any

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import String

from quadsim_ros.kernel import Record
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.from_content import message_type
from quadsim_ros.nodes.support.messages import header, set_xyz, set_xyzw
from quadsim_ros.nodes.support.on_demand import OnDemand
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.frames import FixedFrame, fixed_frames, resting_propellers
from quadsim_ros.stack.topics import ROBOT_DESCRIPTION
from quadsim_ros.stack.urdf import robot_description


def has_tf(publish_tf: bool | str) -> bool:
    """Whether any frame is published, with that value of the parameter."""
    return bool(publish_tf) and importlib.util.find_spec("tf2_msgs") is not None


class TransformTopics:
    """With `publish_tf` "static" nothing moves, and without tf2_msgs there is no TF at all."""

    def __init__(self, node: StackNode, publish_tf: bool | str, is_recorded: bool) -> None:
        self._node, self._description = node, node.publisher(ROBOT_DESCRIPTION)
        self._urdf = OnDemand(self._description, is_recorded)
        self.housekeeping = self._urdf.housekeeping
        self._with_tf = has_tf(publish_tf)
        self.is_moving = self._with_tf and publish_tf != "static"
        self._body = TransformStamped(child_frame_id=node.body_frame)
        self._body.header.frame_id = node.world_frame

    def publish_fixed(self, vehicle: Vehicle, view: View, stamp: int) -> None:
        """All of the frames each time, since a late subscriber gets only the last message."""
        frames = fixed_frames(vehicle, self._node.namespace, view)
        self._urdf.offer(
            lambda: String(data=robot_description(vehicle, frames)), bool(vehicle.mesh)
        )
        if not self._with_tf:
            return
        kind, propellers = message_type("/tf"), resting_propellers(vehicle, self._node.namespace)
        if self.is_moving:
            self._spins = [rotor.handedness for rotor in vehicle.rotors]
            self._propellers = [_transform(frame, stamp) for frame in propellers]
            self._body_alone = kind(transforms=[self._body])
            self._whole_model = kind(transforms=[self._body, *self._propellers])
        else:
            frames += propellers
        fixed = kind(transforms=[_transform(frame, stamp) for frame in frames])
        self._node.publisher("/tf_static").publish(fixed)

    def moving(self, stamp: Any, readings: Record) -> Any:
        """The message for /tf. Only those who read robot_description need the propellers."""
        self._body.header.stamp, odometry = stamp, readings["odometry"]
        set_xyz(self._body.transform.translation, odometry["position"].tolist())
        set_xyzw(self._body.transform.rotation, odometry["orientation"].tolist())
        if not self._description.get_subscription_count():
            return self._body_alone
        angles = readings["rotors"]["angles"].tolist()
        for propeller, spin, angle in zip(self._propellers, self._spins, angles, strict=False):
            propeller.header.stamp, rotation = stamp, propeller.transform.rotation
            rotation.z, rotation.w = spin * math.sin(angle / 2), math.cos(angle / 2)
        return self._whole_model


def _transform(frame: FixedFrame, stamp: int) -> TransformStamped:
    message = TransformStamped(header=header(stamp, frame.parent), child_frame_id=frame.name)
    set_xyz(message.transform.translation, frame.position)
    set_xyzw(message.transform.rotation, frame.orientation)
    return message
