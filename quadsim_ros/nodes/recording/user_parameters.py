"""Asks the nodes of `recorder.nodes` for their parameters, and follows their changes."""

import time
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import Parameter, ParameterEvent, ParameterValue
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.serialization import serialize_message

from quadsim_ros.bags.cdr import FRAME_ID, Cursor
from quadsim_ros.bags.parameters import PARAMETER_EVENTS
from quadsim_ros.formats.name_patterns import NameSelection
from quadsim_ros.nodes.support.messages import to_stamp
from quadsim_ros.nodes.support.outside_node import name_of
from quadsim_ros.stack.topics import absolute

_FIRST_PATIENCE = 0.5  # s before asking again; a reply just after discovery can be lost


def event_bytes(event: Any, stamp: int) -> bytes:
    """A ParameterEvent, less the room that rclpy leaves at the end and strict readers refuse."""
    event.stamp = to_stamp(stamp)
    cursor = Cursor(data := serialize_message(event), FRAME_ID)
    cursor.skip_string()
    for _ in ("new", "changed", "deleted"):
        for _ in range(cursor.count()):
            cursor.skip_string()
            cursor.numbers(2, size=1)  # the type and the bool
            cursor.numbers(2)
            cursor.skip_string()
            for size in (1, 1, 8, 8):  # the arrays of bytes, bools, integers and doubles
                cursor.numbers(cursor.count(), size)
            for _ in range(cursor.count()):
                cursor.skip_string()
    return bytes(data[: cursor.offset])


class _Inquiry:
    """Lists one node's parameters, and then gets their values."""

    def __init__(self, node: Node, name: str) -> None:
        self._lister = node.create_client(ListParameters, f"{name}/list_parameters")
        self._getter = node.create_client(GetParameters, f"{name}/get_parameters")
        self.clients = self._lister, self._getter
        self.began = time.time_ns()
        self.values: dict[str, Any] = {}
        self.changed: dict[str, Any] = {}  # meanwhile, so these are the newer
        self.futures: list[Any] = []
        self._batches: list[list[str]] | None = None  # the names still to get
        self._ask_at = 0.0

    def is_done(self, now: float) -> bool:
        if reply := next((future.result() for future in self.futures if future.done()), None):
            self.futures, self._ask_at = [], now
            self._take(reply)
        if self._batches is None:
            self._ask(self._lister, ListParameters.Request(), now)
        elif self._batches:
            self._ask(self._getter, GetParameters.Request(names=self._batches[-1]), now)
        return self._batches == []

    def _ask(self, client: Any, request: Any, now: float) -> None:
        if now >= self._ask_at and client.service_is_ready():
            self._ask_at = now + _FIRST_PATIENCE * 2 ** len(self.futures)
            self.futures.append(client.call_async(request))

    def _take(self, reply: Any) -> None:
        if self._batches is None:
            self._batches = [list(reply.result.names)]
        elif len(names := self._batches.pop()) == len(reply.values):
            self.values.update(zip(names, reply.values, strict=True))
        elif len(names) > 1:  # one that has no value yet spoils the whole reply
            self._batches += [names[::2], names[1::2]]
        else:
            self.values[names[0]] = ParameterValue()


class UserParameters:
    """`store` gets a ParameterEvent with all of a node's parameters, and its wall time in ns."""

    def __init__(self, store: Callable[[Any, int], None]) -> None:
        self._store = store
        self.wanted = NameSelection()
        self.by_name_only: set[str] = set()  # the stack's own, which no pattern chooses
        self._matches: dict[str, list[str]] = {}  # of each node seen
        self._event_publishers: dict[str, set[bytes]] = {}
        self._inquiries: dict[str, _Inquiry] = {}
        self._answered: set[str] = set()
        self._missed: set[tuple[str, str]] = set()  # changed in flight before their node answered

    def start(self, node: Node) -> None:
        """Ask through this node, which must be in no other executor."""
        self._node, self._executor = node, SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    @property
    def are_known(self) -> bool:
        """Whether every node found so far has answered."""
        return not self._inquiries

    def search(self) -> None:
        """Look on the graph for wanted nodes that are new, or have been started again."""
        pairs = self._node.get_node_names_and_namespaces()
        names = (absolute(name, namespace.strip("/")) for name, namespace in pairs)
        # A node that has been started again has a new publisher of events.
        publishers: dict[str, set[bytes]] = {name: set() for name in names if self._chooses(name)}
        for each in self._node.get_publishers_info_by_topic(PARAMETER_EVENTS) if publishers else ():
            name = name_of(each)
            publishers.get(name, set()).add(bytes(each.endpoint_gid))
        for name in self._inquiries.keys() - publishers.keys():
            self._end(name)
        for name, ids in publishers.items():
            self.wanted.note_found(self._matches[name])
            is_new = name not in self._event_publishers or ids - self._event_publishers[name]
            if is_new and name not in self._inquiries:
                self._inquiries[name] = _Inquiry(self._node, name)
        self._event_publishers = publishers

    def ask(self, now: float) -> None:
        """Take replies, send what is due, and store each complete answer. `now` is in s."""
        for name, inquiry in list(self._inquiries.items()):
            if inquiry.futures:
                self._executor.spin_once(timeout_sec=0)
            if inquiry.is_done(now):
                values = sorted((inquiry.values | inquiry.changed).items())
                parameters = [Parameter(name=key, value=value) for key, value in values]
                self._store(ParameterEvent(node=name, new_parameters=parameters), inquiry.began)
                self._answered.add(name)
                self._end(name)

    def hears(self, event: Any, in_flight: bool) -> bool:
        """Take a ParameterEvent. True if it is of one of the wanted nodes."""
        if inquiry := self._inquiries.get(event.node):
            for parameter in (*event.new_parameters, *event.changed_parameters):
                inquiry.changed[parameter.name] = parameter.value
            if in_flight:
                self._missed |= {(event.node, each.name) for each in event.changed_parameters}
        return self._chooses(event.node)

    def close(self) -> list[str]:
        """Stop asking. Returns what the bag lacks, as lines for the log."""
        self._executor.shutdown()
        others = {name for name in self._matches.keys() - self.by_name_only if "/_" not in name}
        lines = [f"recorder.nodes: {line}" for line in self.wanted.complaints("node", others)]
        lines += [
            f"the bag lacks the first value of {name}: it changed before {node} answered"
            for node, name in sorted(self._missed)
        ]
        return lines + [
            f"the bag lacks the parameters of {name}: its parameter services did not answer"
            for name, matches in self._matches.items()
            if matches and name not in self._answered
        ]

    def _chooses(self, name: str) -> bool:
        if name not in self._matches:
            self._matches[name] = self.wanted.matches(name, name in self.by_name_only)
        return bool(self._matches[name])

    def _end(self, name: str) -> None:
        for client in self._inquiries.pop(name).clients:
            self._node.destroy_client(client)
