"""Publishes the camera's frames. Only what someone subscribes to is rendered."""

import array
from typing import Any

import numpy as np
from rclpy.duration import Duration

from quadsim_ros.camera.compilation import Compilation
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.kernel import NANOSECONDS, nanoseconds
from quadsim_ros.nodes.convert.sensor_topics import present_publishers
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.from_content import message_for
from quadsim_ros.nodes.support.messages import header
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.camera import Camera, View
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.frames import frame_name
from quadsim_ros.stack.messages.camera import COLOUR, INFO, camera_content
from quadsim_ros.stack.topics import CAMERA_TOPICS, RECORDER_WINDOW
from quadsim_ros.stack.wiring import ROSBAG2

_FRAMES_KEPT = 10  # for a reliable subscriber that falls behind
_DRAIN_PATIENCE = 0.5  # s of wall time


class CameraTopics:
    """The colour and depth images, and camera_info. `peers` are the other nodes' settings."""

    def __init__(self, node: StackNode, settings: SimulatorSettings, peers: dict[str, Any]) -> None:
        self._tick = nanoseconds(settings.tick)
        self._header = header(0, frame_name(node.namespace, "camera_optical"))
        self._compilation = Compilation(node.get_logger().warning)
        recorded = any(peers.get(name, {}).get("camera") for name in ("recorder", ROSBAG2))
        depth = RECORDER_WINDOW + 2 if recorded else _FRAMES_KEPT
        self._publisher_of = present_publishers(node, CAMERA_TOPICS, depth=depth)
        if recorded:  # before time starts, so that the bag has every frame
            self._compilation.is_ready(wait=True)

    def restart(self, vehicle: SimulatedVehicle, epoch: int) -> None:
        """Begin a flight, whose stamps count from `epoch`, in ns."""
        self._vehicle, self._epoch = vehicle, epoch
        self._renderer: Renderer | None = None
        self._messages: dict[str, Any] = {}
        self._publisher_of.follow(vehicle.spec)

    def publish(self, view: View) -> None:
        """Render and send a frame, if one is due on this tick and the camera is compiled."""
        time = self._vehicle.time
        if self._vehicle.spec.camera.next_frame(time - self._tick, self._tick) != time:
            return
        wanted = self._wanted()
        if not wanted or not self._compilation.is_ready():
            return
        stamp = self._header.stamp
        stamp.sec, stamp.nanosec = divmod(self._epoch + time, NANOSECONDS)
        for topic in wanted:
            self._publisher_of[topic].publish(self._message(topic, view))

    def housekeeping(self) -> None:
        """Compiling starts with the first subscriber, even while no time passes."""
        if self._wanted():
            self._compilation.is_ready()

    def finish(self) -> None:
        """Stop compiling, and give the subscribers a moment to take the last frames."""
        self._compilation.stop()
        for publisher in self._publisher_of.values():
            publisher.wait_for_all_acked(Duration(seconds=_DRAIN_PATIENCE))

    def _wanted(self) -> list[str]:
        return [topic for topic, pub in self._publisher_of.items() if pub.get_subscription_count()]

    def _message(self, topic: str, view: View) -> Any:
        camera = self._vehicle.spec.camera
        if topic not in self._messages:
            self._messages[topic] = _blank(camera, topic)
            self._messages[topic].header = self._header
        message = self._messages[topic]
        if topic != INFO:
            plant = self._vehicle.plant
            if self._renderer is None or self._renderer.scenery is not plant.scenery:
                obstacles = self._vehicle.simulation.world.obstacles
                self._renderer = Renderer(plant, camera, obstacles)
            pixels = (self._renderer.colour if topic == COLOUR else self._renderer.depth)(view)
            # Into the message's own buffer: assigning to `data` may check every byte.
            np.frombuffer(message.data, pixels.dtype)[:] = pixels.ravel()
        return message


def _blank(camera: Camera, topic: str) -> Any:
    message = message_for(topic, camera_content(camera, topic))
    if topic != INFO:
        message.data = array.array("B", bytes(message.height * message.step))
    return message
