"""Publishes the cameras' frames. Only what someone subscribes to is rendered."""

import array
from typing import Any

import numpy as np
from rclpy.duration import Duration

from quadsim_ros.camera.compilation import Compilation
from quadsim_ros.camera.frame import Frame
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.camera.rig import CameraRig, Sight
from quadsim_ros.geometry.bodies import shapes_of
from quadsim_ros.kernel import nanoseconds
from quadsim_ros.nodes.convert.gimbal_topics import GimbalTopics
from quadsim_ros.nodes.support.base import StackNode, qos_profile
from quadsim_ros.nodes.support.from_content import message_for, message_type
from quadsim_ros.nodes.support.messages import to_stamp
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.cameras import NamedCamera
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.frames import frame_name
from quadsim_ros.stack.messages.camera import camera_content, frame_data
from quadsim_ros.stack.topics import CAMERA_INFO, RECORDER_WINDOW, frame_topics
from quadsim_ros.stack.wiring import ROSBAG2

_FRAMES_KEPT = 10  # for a reliable subscriber that falls behind
_DRAIN_PATIENCE = 0.5  # s of wall time


class CameraTopics:
    """Each camera's images, point cloud and camera_info. `peers` are the other nodes' settings."""

    def __init__(self, node: StackNode, settings: SimulatorSettings, peers: dict[str, Any]) -> None:
        self._node, self._tick = node, nanoseconds(settings.tick)
        self._compilation = Compilation(node.get_logger().warning)
        self._gimbals = GimbalTopics(node, settings.publish_tf)
        recorded = any(peers.get(name, {}).get("camera") for name in ("recorder", ROSBAG2))
        depth = RECORDER_WINDOW + 2 if recorded else _FRAMES_KEPT
        self._qos = qos_profile(reliable=True, latched=False, depth=depth)
        self._publisher_of: dict[str, Any] = {}
        if recorded:  # before time starts, so that the bag has every frame
            self._compilation.is_ready(wait=True)

    def restart(self, vehicle: SimulatedVehicle, epoch: int, seed: int) -> None:
        """Begin a flight, whose stamps count from `epoch`, in ns. `seed` is that of its sensors."""
        self._vehicle, self._epoch = vehicle, epoch
        self._rig = CameraRig(vehicle.spec, seed, vehicle.simulation.world.schedule)
        self._renderers: dict[str, Renderer] = {}
        self._messages: dict[str, Any] = {}
        self._gimbals.restart(self._rig, vehicle, epoch)
        topics = [topic for each in self._rig.cameras.values() for topic in frame_topics(each)]
        for topic in self._publisher_of.keys() - topics:
            self._node.destroy_publisher(self._publisher_of.pop(topic))
        for topic in topics:
            if topic not in self._publisher_of:
                made = self._node.create_publisher(message_type(topic), topic, self._qos)
                self._publisher_of[topic] = made

    def publish(self, view: View) -> None:
        """Send the gimbals' poses, and the frames that are due on this tick, once compiled."""
        self._gimbals.publish()
        for camera in self._rig.due(self._vehicle.plant.state, self._tick):
            if camera.name in self._rig.freezing:
                self._rig.remember(camera.name, self._sight(view))
            wanted = {t: part for t, part in frame_topics(camera).items() if self._is_wanted(t)}
            if wanted and self._compilation.is_ready():
                self._publish_frame(camera, wanted, view)

    def housekeeping(self) -> None:
        """Compiling starts with the first subscriber, even while no time passes."""
        if any(map(self._is_wanted, self._publisher_of)):
            self._compilation.is_ready()

    def finish(self) -> None:
        """Stop compiling, and give the subscribers a moment to take the last frames."""
        self._compilation.stop()
        for publisher in self._publisher_of.values():
            publisher.wait_for_all_acked(Duration(seconds=_DRAIN_PATIENCE))

    def _is_wanted(self, topic: str) -> bool:
        return bool(self._publisher_of[topic].get_subscription_count())

    def _publish_frame(self, camera: NamedCamera, parts: dict[str, str], view: View) -> None:
        frame, stamp = None, to_stamp(self._epoch + self._vehicle.time)
        for topic, part in parts.items():
            if topic not in self._messages:
                self._messages[topic] = self._blank(camera, topic, part)
            message = self._messages[topic]
            message.header.stamp = stamp
            if part != CAMERA_INFO:
                frame = frame or self._frame(camera, view)
                data = frame_data(frame, part)
                if not message.data:
                    message.data = array.array("B", bytes(len(data)))
                # Into the message's own buffer: assigning to `data` may check every byte.
                np.frombuffer(message.data, np.uint8)[:] = data
            self._publisher_of[topic].publish(message)

    def _blank(self, camera: NamedCamera, topic: str, part: str) -> Any:
        message = message_for(topic, camera_content(self._vehicle.spec, camera, part))
        message.header.frame_id = frame_name(self._node.namespace, f"{camera.name}_optical")
        return message

    def _sight(self, view: View) -> Sight:
        vehicle, obstacles = self._vehicle, self._vehicle.simulation.world.obstacles
        return Sight(vehicle.plant, obstacles, shapes_of(vehicle.others()), view)

    def _frame(self, camera: NamedCamera, view: View) -> Frame:
        sight, renderer = self._sight(view), self._renderers.get(camera.name)
        if renderer is None or renderer.scenery is not sight.plant.scenery:
            renderer = self._renderers[camera.name] = Renderer(sight.plant, camera, sight.obstacles)
        return self._rig.frame(camera.name, sight, renderer)
