"""An outside rclpy node, through which tests see what a user's node would."""

import json
import math

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from harness import wait_until
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

HOVER = math.sqrt(9.81 / 4 / 8.9e-7)
TICK = 4_000_000
RELIABLE = QoSProfile(depth=200)
DEEP = QoSProfile(depth=5000)  # for a flight that runs on while the probe falls behind
BEST_EFFORT = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def stamp_of(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def xyzw(rotation):
    return np.array([rotation.x, rotation.y, rotation.z, rotation.w])


def values_of(status):
    return {pair.key: pair.value for pair in status.values}


class Probe:
    def __init__(self, domain):
        self.context = rclpy.Context()
        rclpy.init(context=self.context, domain_id=domain)
        self.node = rclpy.create_node("probe", context=self.context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self.context)
        self._executor.add_node(self.node)
        self._clients = {}

    def add_node(self, name, namespace):
        """A user's node, with parameter services, that spins with the probe."""
        node = rclpy.create_node(name, namespace=namespace, context=self.context)
        self._executor.add_node(node)
        return node

    def close(self):
        nodes = self._executor.get_nodes()
        self._executor.shutdown()
        for node in nodes:
            node.destroy_node()
        self.context.shutdown()

    def until(self, condition, what="the condition"):
        return wait_until(condition, what, lambda: self._executor.spin_once(timeout_sec=0.02))

    def spin(self, most):
        """Take up to so many messages that have already come."""
        for _ in range(most):
            self._executor.spin_once(timeout_sec=0)

    def collect(self, kind, topic, qos=RELIABLE):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def latched_json(self, topic):
        messages = self.collect(String, topic, LATCHED)
        return json.loads(self.until(lambda: messages, topic)[-1].data)

    def events(self):
        kinds = []
        self.node.create_subscription(
            DiagnosticArray, "events", lambda m: kinds.extend(s.name for s in m.status), LATCHED
        )
        return kinds

    def publisher(self, kind, topic, qos=RELIABLE):
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count, f"a subscriber to {topic}")
        return publisher

    def named_publishers(self, topic):
        """Discovery tells of a publisher before it tells whose it is, so this waits for both."""
        publishers = []

        def are_named():
            publishers[:] = self.node.get_publishers_info_by_topic(topic)
            return all(each.node_name != "_NODE_NAME_UNKNOWN_" for each in publishers)

        self.until(are_named, f"the names of the publishers of {topic}")
        return publishers

    def call(self, kind, service, **request):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        self.until(self._clients[service].service_is_ready, service)
        future = self._clients[service].call_async(kind.Request(**request))
        self.until(future.done, f"an answer from {service}")
        return future.result()

    def trigger(self, service):
        return self.call(Trigger, service)

    def pause(self, paused=True, service="sim/pause"):
        assert self.call(SetBool, service, data=paused).success

    def set_parameter(self, name, value, node="simulator"):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, f"{node}/set_parameters", parameters=[parameter]).results[0]

    def set_speed(self, factor, node="simulator"):
        """0 is as fast as it goes. A flight that races while a test waits only wastes the cores."""
        assert self.set_parameter("real_time_factor", factor, node).successful


class Autopilot:
    """Answers a simulator in lockstep, one tick at a time."""

    def __init__(self, probe, qos=RELIABLE, topic="command/motors", odometry="odom"):
        self._probe = probe
        self.odometry = probe.collect(Odometry, odometry, qos)
        self.motors = probe.publisher(JointState, topic, qos)
        probe.until(lambda: self.odometry, "odom")

    @property
    def latest(self):
        return self.odometry[-1]

    def send(self, **fields):
        command = JointState(**fields)
        command.header.stamp = self.latest.header.stamp
        self.motors.publish(command)

    def tick(self, speeds=(), count=1, **fields):
        for _ in range(count):
            stamp, seen = stamp_of(self.latest), 0
            while stamp_of(self.latest) == stamp:  # a tick that comes again is answered again
                seen = len(self.odometry)
                self.send(velocity=[float(speed) for speed in speeds], **fields)
                self._probe.until(lambda seen=seen: len(self.odometry) > seen, "the next tick")
        return self.latest
