"""Publishes the simulator's state. What nobody subscribes to is not built."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Vector3Stamped, WrenchStamped

from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.nodes.convert.markers import MarkerTopics
from quadsim_ros.nodes.convert.sensor_topics import SensorTopics
from quadsim_ros.nodes.convert.tick_messages import (
    STATE_SIZE,
    as_numbers,
    joints_template,
    odometry_template,
)
from quadsim_ros.nodes.convert.transform_topics import TransformTopics
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.from_content import message_for
from quadsim_ros.nodes.support.messages import set_xyz, to_stamp
from quadsim_ros.physics.readings import Readings
from quadsim_ros.simulation.vehicle import SimulatedVehicle
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.messages.telemetry import battery_state, rotor_telemetry


class StateTopics:
    """The simulator's topics about one vehicle: its state, sensors, frames and markers."""

    def __init__(self, node: StackNode, settings: SimulatorSettings, is_recorded: bool) -> None:
        self._node = node
        self._sensor_topics = SensorTopics(node)
        self._has_telemetry_at = settings.has_telemetry_at
        self._transforms = TransformTopics(node, settings.publish_tf, is_recorded)

        # The kept messages share one stamp, so that it is set once a tick.
        self._stamp = to_stamp(0)
        self._odometry = odometry_template(node.body_frame, node.world_frame, with_variances=False)
        self._wind = self._kept(Vector3Stamped(), node.world_frame)
        self._wrench = self._kept(WrenchStamped(), node.body_frame)

        slow = {
            "wind": self._wind_message,
            "rotors/telemetry": self._telemetry_message,
            "wrench": self._wrench_message,
        }
        fast: dict[str, Callable[[Readings], Any]] = {}
        if self._transforms.is_moving:
            fast["/tf"] = lambda readings: self._transforms.moving(self._stamp, readings)
        fast["rotors/state"] = self._joints_message
        self._fast = [(node.publisher(topic), build) for topic, build in fast.items()]
        self.markers = MarkerTopics(node, is_recorded)
        self._odometry_publisher = node.publisher("odom")
        self._slow = [(node.publisher(topic), build) for topic, build in slow.items()]
        self._battery = [(node.publisher("battery_state"), self._battery_message)]

    def restart(self, vehicle: SimulatedVehicle, epoch: int) -> None:
        """Begin a flight, whose stamps count from `epoch`, in ns."""
        self._vehicle, self._epoch = vehicle, epoch
        count, fields = len(vehicle.spec.rotors), ("position", "velocity", "effort")
        self._joints = joints_template(self._node.body_frame, count, *fields)
        readings = vehicle.read_truth()  # loads the kernel before the first tick
        self._state_numbers = as_numbers(readings["odometry"])[:STATE_SIZE]
        self._rotor_numbers = as_numbers(readings["rotors"]).reshape(len(fields), -1)[:, :count]
        self.samples = vehicle.sense()
        self._sensor_topics.restart(vehicle, epoch)

    def publish_fixed_frames(self, view: View) -> None:
        """Publish /tf_static and robot_description, with the camera turned to this view."""
        self._transforms.publish_fixed(self._vehicle.spec, view, self._epoch + self._vehicle.time)

    def publish(self, mission_is_due: bool | None) -> None:
        """Send this tick. The battery goes when the mission is due; with None, at the slow rate."""
        time = self._vehicle.time
        self._now = self._epoch + time
        self._stamp.sec, self._stamp.nanosec = divmod(self._now, NANOSECONDS)
        readings = self._vehicle.read_truth()
        slow = self._has_telemetry_at(time)
        battery = slow if mission_is_due is None else mission_is_due
        for publisher, build in self._slow * slow + self._battery * battery + self._fast:
            if publisher.get_subscription_count():
                publisher.publish(build(readings))
        if slow:
            self.markers.publish_moving(self._now)
        self._sensor_topics.publish(time, self._vehicle.sense())
        # odom goes last: it tells an autopilot that the tick is complete.
        if self._odometry_publisher.get_subscription_count():
            self._odometry_publisher.publish(self._odometry.filled(self._now, self._state_numbers))

    def housekeeping(self) -> None:
        """Publish what has waited for a subscriber."""
        self.markers.housekeeping()
        self._transforms.housekeeping()

    def audience(self) -> int:
        """The number of subscriptions to odom and to the topics at the slow rate."""
        publishers = [self._odometry_publisher, *(publisher for publisher, _ in self._slow)]
        return sum(publisher.get_subscription_count() for publisher in publishers)

    def _kept(self, message: Any, frame: str) -> Any:
        message.header.stamp, message.header.frame_id = self._stamp, frame
        return message

    def _joints_message(self, readings: Readings) -> Any:
        return self._joints.filled(self._now, self._rotor_numbers.ravel())

    def _wrench_message(self, readings: Readings) -> Any:
        set_xyz(self._wrench.wrench.force, readings["force"].tolist())
        set_xyz(self._wrench.wrench.torque, readings["torque"].tolist())
        return self._wrench

    def _telemetry_message(self, readings: Readings) -> Any:
        content = rotor_telemetry(self._vehicle.spec, self._vehicle.plant.state, readings)
        return self._kept(message_for("rotors/telemetry", content), self._node.body_frame)

    def _battery_message(self, readings: Readings) -> Any:
        content = battery_state(self._vehicle.spec, self._vehicle.plant.state, readings["battery"])
        return self._kept(message_for("battery_state", content), self._node.body_frame)

    def _wind_message(self, readings: Readings) -> Any:
        set_xyz(self._wind.vector, self._vehicle.plant.state["wind"]["velocity"].tolist())
        return self._wind
