"""The node through which quadsim_ros.testing speaks to a stack. It has a ROS context of its own."""

import json
import os
import time
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import rclpy
from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Empty, String
from std_srvs.srv import Trigger

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.nodes.support import middleware
from quadsim_ros.nodes.support.base import POLL_PERIOD, qos_profile
from quadsim_ros.stack.topics import KEEP_OPEN

_RESEND_AFTER = 0.5  # s of wall time
_DISCOVERY_PATIENCE = 20.0  # its node may still be starting
_CALL_AGAIN_AFTER = 5.0  # our nodes try to reply for 4 s


class StackClient:
    """`check` is called during every wait, and may raise. A wait lasts at most `patience` s."""

    def __init__(self, namespace: str, check: Callable[[], None], patience: float) -> None:
        self._check, self.patience = check, patience
        self._context, before = rclpy.Context(), dict(os.environ)
        middleware.configure("testing")
        try:
            options = SignalHandlerOptions.NO
            rclpy.init(args=[], context=self._context, signal_handler_options=options)
            self._node = rclpy.create_node(
                f"_quadsim_testing_{uuid.uuid4().hex[:8]}",
                context=self._context,
                namespace=f"/{namespace}",
                start_parameter_services=False,
            )
        finally:  # the user's own nodes are to run as they do outside a test
            for name in os.environ.keys() - before.keys():
                del os.environ[name]
        self.domain_id: int = self._context.get_domain_id()
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        qos = qos_profile(reliable=True, latched=False)
        self._requests = self._node.create_publisher(String, "sim/request", qos)
        self._node.create_publisher(Empty, KEEP_OPEN, qos)
        self._node.create_subscription(String, "sim/reply", self._on_reply, qos)
        self._reply: dict[str, Any] = {}
        self._identity = ""
        self._clients: dict[str, Any] = {}

    def close(self) -> None:
        """A flight that is over is then no longer kept open."""
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.try_shutdown()

    def request(self, request: dict[str, Any]) -> Any:
        """Ask the simulator; see nodes/sim/client_requests.py. A refusal raises InputError."""
        self._identity, self._reply = uuid.uuid4().hex, {}
        message = String(data=json.dumps(request | {"id": self._identity}))
        send = lambda: self._requests.publish(message)  # noqa: E731
        self._wait(lambda: self._reply, "the stack", send, _RESEND_AFTER)
        if "error" in self._reply:
            raise InputError(self._reply["error"])
        return self._reply["value"]

    def get_parameter(self, node: str, name: str) -> Any:
        """Its value, as `set_parameters` takes it."""
        request = GetParameters.Request(names=[name])
        values = self._call(GetParameters, f"{node}/get_parameters", request).values
        if not values or not values[0].type:
            raise InputError(f"node {node} has no parameter {name}")
        return Parameter.from_parameter_msg(ParameterMessage(name=name, value=values[0])).value

    def set_parameters(self, node: str, values: Mapping[str, Any]) -> None:
        """Set all of them, or with an InputError none."""
        parameters = [Parameter(n, value=value).to_parameter_msg() for n, value in values.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        result = self._call(SetParametersAtomically, f"{node}/set_parameters_atomically", request)
        if not result.result.successful:
            raise InputError(f"node {node}: {result.result.reason}")

    def trigger(self, service: str) -> str:
        """Call a Trigger service. Returns its message, or raises that as an InputError."""
        response = self._call(Trigger, service, Trigger.Request())
        if not response.success:
            raise InputError(f"{service}: {response.message}")
        return str(response.message)

    def _call(self, kind: Any, service: str, request: Any) -> Any:
        if service not in self._clients:
            self._clients[service] = self._node.create_client(kind, service)
        client, futures = self._clients[service], list[Any]()
        deadline = time.monotonic() + _DISCOVERY_PATIENCE
        self._wait(lambda: client.service_is_ready() or time.monotonic() > deadline, service)
        if not client.service_is_ready():
            alike = [
                n
                for n, (each, *_) in self._node.get_service_names_and_types()
                if each.endswith(kind.__name__)
            ]
            raise InputError(
                f"there is no {kind.__name__} service {service}; {suggest(service, alike)}"
            )

        def answered() -> Any:
            return next((future.result() for future in futures if future.done()), None)

        send = lambda: futures.append(client.call_async(request))  # noqa: E731
        return self._wait(answered, f"service {service}", send, _CALL_AGAIN_AFTER)

    def _wait(
        self,
        find: Callable[[], Any],
        what: str,
        send: Callable[[], None] = lambda: None,
        period: float = 0.0,
    ) -> Any:
        """`send` is called again each `period`, since discovery can lose the first of anything."""
        due = time.monotonic()
        deadline = due + self.patience
        while not (found := find()):
            self._check()
            if (now := time.monotonic()) >= deadline:
                raise TimeoutError(f"no answer from {what} in {self.patience:g} s")
            if now >= due:
                due = now + period
                send()
            self._executor.spin_once(timeout_sec=POLL_PERIOD)
        return found

    def _on_reply(self, message: Any) -> None:
        if (reply := json.loads(message.data)).get("id") == self._identity:
            self._reply = reply
