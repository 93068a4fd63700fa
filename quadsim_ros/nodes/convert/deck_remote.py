"""How the deck commands one vehicle: its services, its goal, and its simulator's parameters."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from std_msgs.msg import Empty
from std_srvs.srv import SetBool, Trigger

from quadsim_ros.deck.live.vehicle_state import Answered
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import from_yaw
from quadsim_ros.nodes.convert.deck_listener import DeckListener
from quadsim_ros.nodes.support.base import StackNode, qos_profile
from quadsim_ros.nodes.support.messages import set_xyz, set_xyzw
from quadsim_ros.stack.topics import KEEP_OPEN, absolute

_SET = "simulator/set_parameters_atomically"
_OF_THE_MISSION = [f"mission/{name}" for name in ("takeoff", "hold", "land", "disarm", "resume")]
_SERVICES = dict.fromkeys([*_OF_THE_MISSION, "sim/step", "sim/reset"], Trigger)
_SERVICES |= {"sim/pause": SetBool, _SET: SetParametersAtomically}


class DeckRemote:
    """One vehicle's state and controls. No call waits: `answered` gets success and a message."""

    def __init__(self, node: StackNode, namespace: str, simulator_namespace: str) -> None:
        self._node, self._listener = node, DeckListener(node, namespace, simulator_namespace)
        self.state, self.watch = self._listener.state, self._listener.watch
        self._clients = {}
        for name, kind in _SERVICES.items():
            owner = namespace if name in _OF_THE_MISSION else simulator_namespace
            self._clients[name] = node.create_client(kind, absolute(name, owner))
        qos = qos_profile(reliable=True, latched=False, depth=1)
        self._goal = node.create_publisher(PoseStamped, absolute("mission/goal", namespace), qos)
        self._unsent: dict[tuple[str, ...], tuple[Mapping[str, Any], Answered]] = {}
        self._setting: Any = None
        self._keep_open_topic = absolute(KEEP_OPEN, simulator_namespace)
        self._keep_open: Any = None

    def trigger(self, service: str, answered: Answered) -> None:
        """Call a Trigger service of the mission or the simulator, such as "mission/land"."""
        self._call(service, Trigger.Request(), answered)

    def pause(self, paused: bool, answered: Answered) -> None:
        """Call sim/pause."""
        self._call("sim/pause", SetBool.Request(data=paused), answered)

    def set_parameters(self, values: Mapping[str, Any], answered: Answered) -> None:
        """Queue a change of the simulator's parameters, in place of any for the same names."""
        self._unsent[tuple(values)] = values, answered

    def send_parameters(self) -> None:
        """Send the oldest queued change, once the last is answered. Call it each frame."""
        waiting = self._setting and not self._setting.done()
        if self._unsent and not (waiting and self._clients[_SET].service_is_ready()):
            values, answered = self._unsent.pop(next(iter(self._unsent)))
            pairs = [
                Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
            ]
            request = SetParametersAtomically.Request(parameters=pairs)
            self._setting = self._call(_SET, request, answered)

    def go_to(self, position: Vector, yaw: float) -> None:
        """Publish mission/goal: a position in the world frame, in m, and a yaw in rad."""
        goal = PoseStamped()  # no frame means the world, whatever its name
        set_xyz(goal.pose.position, [float(value) for value in position])
        set_xyzw(goal.pose.orientation, from_yaw(yaw))
        self._goal.publish(goal)

    def keep_open(self, wanted: bool) -> None:
        """Whether an ended flight is to wait for a reset, instead of ending the stack."""
        if wanted and not self._keep_open:
            self._keep_open = self._node.create_publisher(Empty, self._keep_open_topic, 1)
        elif self._keep_open and not wanted:
            self._node.destroy_publisher(self._keep_open)
            self._keep_open = None

    def close(self) -> None:
        """Remove all its subscriptions, publishers and clients."""
        self.keep_open(False)
        self._listener.close()
        self._node.destroy_publisher(self._goal)
        for client in self._clients.values():
            self._node.destroy_client(client)

    def _call(self, name: str, request: Any, answered: Answered) -> Any:
        if not self._clients[name].service_is_ready():
            answered(False, f"no node offers {name}; wait for it, or start it with quadsim fly")
            return None
        fields = ("result.successful", "result.reason") if name == _SET else ("success", "message")
        future = self._clients[name].call_async(request)
        future.add_done_callback(lambda done: answered(*attrgetter(*fields)(done.result())))
        return future
