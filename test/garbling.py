"""Makes bad messages of any type, and sends them to every subscription of a running stack."""

import importlib
import math
import random
import time

from probe import LATCHED
from rclpy.serialization import serialize_message
from rosidl_parser import definition

NOT_NUMBERS = (math.nan, math.inf, -math.inf)
ODD_NUMBERS = (0.0, -0.0, 1.0, -1.0, 0.5, 5e-324, 1e-30, 3e3, -9e10, 3e38)
_TEXTS = (
    *("", "odom", "base_link", "map", "rotor0", "recorder", "1", "-1", "²", "nan", "é" * 300),
    *("state", "armed", "level", "position", "failsafe", "resumes", "commander", "imu/data"),
    *("{}", "[]", "null", '{"stack": 1, "simulator": {}}', "[" * 5000),
)


def message_type(name):
    module, _, kind = name.rpartition("/")
    return getattr(importlib.import_module(module.replace("/", ".")), kind)


class Garbler:
    """`numbers` fill every float, and `stamps` (ns) every time."""

    def __init__(self, numbers, stamps, seed=0):
        self.numbers, self.stamps, self._random = numbers, stamps, random.Random(seed)

    def message(self, kind):
        if kind.__name__ in ("Time", "Duration"):
            seconds, fraction = divmod(self._random.choice(self.stamps), 10**9)
            return kind(sec=seconds, nanosec=fraction)
        fields = zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True)
        return kind(**{name: self._value(slot) for name, slot in fields})

    def _value(self, slot):
        choose = self._random.choice
        if isinstance(slot, definition.AbstractNestedType):
            length = getattr(slot, "size", None) or choose((0, 1, 1, 2, 2, 3, 4, 4, 8))
            return [self._value(slot.value_type) for _ in range(length)]
        if isinstance(slot, definition.NamespacedType):
            return self.message(message_type("/".join(slot.namespaced_name())))
        if isinstance(slot, definition.AbstractString):
            return choose(("", choose(_TEXTS)))
        if slot.typename in ("float", "double"):
            return choose(self.numbers)
        return choose(
            {"boolean": (True, False), "octet": (b"\0", b"\xff")}.get(slot.typename, (0, 1, 99))
        )

    def cut_short(self, kind):
        data = serialize_message(self.message(kind))
        return data[: self._random.randrange(4, max(len(data) // 2, 5))]

    def scrambled(self, kind):
        """The same length, with text that is not UTF-8 and counts that are wrong."""
        data = bytearray(serialize_message(self.message(kind)))
        for _ in range(3):
            data[self._random.randrange(8, max(len(data), 9)) % len(data)] = 0xFF
        return bytes(data)


def wall_time():
    return time.time_ns()


def subscriptions_of(probe, node):
    """{topic: type}, as far as discovery has come."""
    if node not in probe.node.get_node_names():
        return {}
    found = probe.node.get_subscriber_names_and_types_by_node(node, "/")
    return {topic: message_type(kinds[0]) for topic, kinds in found}


def publishers_to(probe, nodes):
    """{topic: (type, publisher)} for all that these nodes subscribe to."""
    topics = dict(pair for node in nodes for pair in subscriptions_of(probe, node).items())
    return {topic: (kind, probe.publisher(kind, topic, LATCHED)) for topic, kind in topics.items()}


def garbage_for(publishers):
    """(publisher, bytes) that no node could take for a true message."""
    garbler = Garbler(NOT_NUMBERS, (0, -(10**9), wall_time()))
    return [
        (publisher, data)
        for _ in range(20)
        for kind, publisher in publishers.values()
        for data in (serialize_message(garbler.message(kind)), garbler.cut_short(kind))
    ]


def garble_until_odom_is_dropped(probe, stack, node):
    """Sent more than once, since the node may not have discovered the publishers yet."""
    garbage = garbage_for(publishers_to(probe, [node]))

    def is_dropped():
        for publisher, data in garbage:
            publisher.publish(data)
        return f"[{node}] dropped a message on /odom" in stack.output

    probe.until(is_dropped, f"node {node} to drop a message on /odom")
