"""Takes each gimbal's commands, and publishes where it points."""

import functools
from typing import Any

from quadsim_ros.camera.gimbal import AimFrame
from quadsim_ros.camera.rig import CameraRig
from quadsim_ros.nodes.convert.transform_topics import has_tf
from quadsim_ros.nodes.support.base import StackNode, qos_profile
from quadsim_ros.nodes.support.from_content import message_for, message_type
from quadsim_ros.nodes.support.messages import BadMessageError, check_frame, xyzw
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.stack.messages.camera import gimbal_state, gimbal_transform
from quadsim_ros.stack.topics import GIMBAL, GIMBAL_STATE


class GimbalTopics:
    """With `publish_tf` "static" a gimbal is still on /tf, since nobody else can know its pose."""

    def __init__(self, node: StackNode, publish_tf: bool | str) -> None:
        self._node, self._with_tf = node, has_tf(publish_tf)
        self._subscribed: set[str] = set()
        self._publishers: dict[str, Any] = {}

    def restart(self, rig: CameraRig, vehicle: SimulatedVehicle, epoch: int) -> None:
        """Begin a flight, whose stamps count from `epoch`, in ns."""
        self._rig, self._vehicle, self._epoch = rig, vehicle, epoch
        for name in self._publishers.keys() - rig.gimbals.keys():
            self._node.destroy_publisher(self._publishers.pop(name))
        for name in (name for name in rig.gimbals if name not in self._publishers):
            topic, qos = f"{name}/{GIMBAL_STATE}", qos_profile(reliable=True, latched=False)
            self._publishers[name] = self._node.create_publisher(message_type(topic), topic, qos)
        self._tf = self._node.publisher("/tf") if self._with_tf and rig.gimbals else None
        for name in rig.gimbals.keys() - self._subscribed:
            self._subscribed.add(name)
            self._node.subscribe_reliably(f"{name}/{GIMBAL}", functools.partial(self._aim, name))

    def publish(self) -> None:
        """Send this tick's poses to those who listen."""
        for name, publisher in self._publishers.items():
            to_state = publisher.get_subscription_count()
            tf = self._tf if self._tf and self._tf.get_subscription_count() else None
            if not (to_state or tf):
                continue
            link = self._rig.mounting(name, self._vehicle.plant.state)
            namespace, stamp = self._node.namespace, self._epoch + self._vehicle.time
            if to_state:
                content = gimbal_state(namespace, stamp, link)
                publisher.publish(message_for(f"{name}/{GIMBAL_STATE}", content))
            if tf:
                content = gimbal_transform(namespace, self._rig.cameras[name], stamp, link)
                tf.publish(message_for("/tf", content))

    def _aim(self, name: str, message: Any) -> None:
        if name not in self._rig.gimbals:
            raise BadMessageError(f"the present vehicle has no gimbal on a camera {name}")
        aim, frame = xyzw(message.quaternion), self._frame_of(message.header.frame_id)
        self._rig.aim(name, aim, frame, self._vehicle.plant.state)

    def _frame_of(self, frame_id: str) -> AimFrame:
        body = self._node.body_frame
        if frame_id in (body, "base_link"):
            return "body"
        if frame_id == "heading":
            return "heading"
        check_frame(frame_id, self._node.world_frame, f', "heading" or "{body}"')
        return "world"
