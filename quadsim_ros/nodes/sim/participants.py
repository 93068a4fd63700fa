"""Connects the user's nodes that take part in one vehicle's ticks."""

from typing import Any

from sensor_msgs.msg import Imu

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import read
from quadsim_ros.nodes.convert.commands import read_attitude
from quadsim_ros.nodes.sim.external_relay import ExternalRelay
from quadsim_ros.nodes.sim.feedback_relay import FeedbackRelay
from quadsim_ros.nodes.sim.vehicle import VehicleWiring
from quadsim_ros.nodes.support.base import StackNode
from quadsim_ros.nodes.support.cdr_templates import stamp_of
from quadsim_ros.nodes.support.messages import header
from quadsim_ros.nodes.support.outside_node import OutsideNode
from quadsim_ros.specs.settings import EstimatorSettings, SimulatorSettings
from quadsim_ros.stack.lockstep.attitude_stream import NO_COMMAND
from quadsim_ros.stack.lockstep.outside_autopilot import OutsideAutopilot
from quadsim_ros.stack.lockstep.timer_autopilot import TimerAutopilot
from quadsim_ros.stack.topics import command_topics


def add_participants(vehicle: VehicleWiring, settings: SimulatorSettings, is_auto: bool) -> None:
    """Add the user's odometry and an outside autopilot, where the settings name them.

    `is_auto` says that the user did not ask for lockstep, though it may be on.
    """
    node, peers, add = vehicle.node, vehicle.barrier.peers, vehicle.lockstep.add
    vehicle.odometry_topic = _odometry_topic(node, settings.feedback, "estimator" in peers)
    if vehicle.odometry_topic == "sim/feedback":
        add(FeedbackRelay(vehicle, settings))
    elif vehicle.odometry_topic == "odometry/filtered":
        external = read(EstimatorSettings, wrap(vehicle.peers["estimator"], "estimator")).external
        if external.required:
            add(ExternalRelay(vehicle, settings, external))
    autopilot = OutsideNode(node, command_topics(settings.autopilot), peers)
    by_attitude = settings.autopilot == "external_attitude"
    if settings.control_period and by_attitude:
        add(_attitude_timer(vehicle, settings, autopilot))
    elif settings.control_period:
        add(TimerAutopilot(vehicle, settings, autopilot, lambda _: vehicle.motors.release()))
    elif settings.has_outside_autopilot:
        add(untimed := OutsideAutopilot(vehicle, settings, autopilot, is_auto))
        if by_attitude:
            node.subscribe(
                "command/attitude", lambda d: untimed.hear_command(stamp_of(d)), raw=True
            )


def _attitude_timer(
    vehicle: VehicleWiring, settings: SimulatorSettings, autopilot: OutsideNode
) -> TimerAutopilot:
    """It picks from command/attitude, and passes its choice to our controller on sim/attitude."""
    publisher = vehicle.node.publisher("sim/attitude")

    def pass_on(attitude: Any) -> None:
        message = attitude or Imu()
        message.header = header(vehicle.barrier.stamp, "" if attitude else NO_COMMAND)
        publisher.publish(message)

    def hear(message: Any) -> None:
        read_attitude(message)  # refuses a bad one here, where it can still be dropped
        timer.hear_attitude(message)

    timer = TimerAutopilot(vehicle, settings, autopilot, pass_on)
    vehicle.node.subscribe("command/attitude", hear)
    return timer


def _odometry_topic(node: StackNode, feedback: str, has_estimator: bool) -> str:
    """The topic on which our controller and mission fly."""
    resolve = node.resolve_topic_name
    if has_estimator and resolve("odometry/filtered") == resolve("odom"):
        raise InputError(
            f"with the remaps, the truth and the estimate are both {resolve('odom')}, so it would "
            "not fly on the estimate; remap odom for your own node alone"
        )
    if not feedback:
        return "odometry/filtered" if has_estimator else "odom"
    if resolve(feedback) == resolve("odom"):
        if any(resolve(name) != resolve(name, only_expand=True) for name in ("odom", feedback)):
            raise InputError(
                f"feedback: with the remaps, {feedback} is {resolve(feedback)}, where the "
                "simulator publishes the truth. Give feedback a name of its own, such as vio, and "
                "remap that to your odometry"
            )
        node.log.warning(f"feedback is {resolve(feedback)}, so it flies on the truth")
        return "odom"
    is_the_estimate = has_estimator and resolve(feedback) == resolve("odometry/filtered")
    return "odometry/filtered" if is_the_estimate else "sim/feedback"
