"""Makes ROS messages from their content as plain values, which stack/messages gives."""

import array
import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.serialization import serialize_message
from rosidl_parser import definition as idl

from quadsim_ros.bags.cdr import Restamper
from quadsim_ros.stack.messages.content import Content, fields_in
from quadsim_ros.stack.topics import TOPICS

_BASIC: dict[str, Callable[[Any], Any]] = {"float": float, "double": float, "boolean": bool}
_BASIC["octet"] = lambda number: bytes([number])
_LONG_SEQUENCES = {"uint8": "B", "float": "f"}  # an array of that type is taken without a loop


@functools.cache
def message_class(name: str) -> Any:
    """Of a name such as "std_msgs/msg/String". Raises ImportError if it is not installed."""
    package, _, kind = name.rpartition("/")
    module = importlib.import_module(package.replace("/", "."))
    # The messages inside an action or a service are only in the module that defines it.
    for holder in (module, *filter(inspect.ismodule, vars(module).values())):
        if hasattr(holder, kind):
            return getattr(holder, kind)
    raise ImportError(f"{module.__name__} has no {kind}")


def message_type(topic: str) -> Any:
    """The message class of one of the stack's topics."""
    return message_class(TOPICS[topic].type)


def message_for(topic: str, content: Content) -> Any:
    """The message with that content, for one of the stack's topics."""
    return _message(message_type(topic), content)


def restamper(topic: str) -> Restamper:
    """For one of the stack's topics."""
    return Restamper(lambda content: serialize_message(message_for(topic, content)))


def _message(kind: Any, content: Any) -> Any:
    converters = _converters(kind)
    fields = fields_in(content, converters).items()
    return kind(**{name: converters[name](value) for name, value in fields})


@functools.cache
def _converters(kind: Any) -> dict[str, Callable[[Any], Any]]:
    pairs = zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True)
    return {name: _converter(slot) for name, slot in pairs}


def _converter(slot: Any) -> Callable[[Any], Any]:
    """To the very type of a field, since Humble takes no integer for a float."""
    if isinstance(slot, idl.UnboundedSequence) and (
        code := _LONG_SEQUENCES.get(getattr(slot.value_type, "typename", ""))
    ):
        return lambda values: array.array(code, np.asarray(values, code).tobytes())
    if isinstance(slot, idl.AbstractNestedType):
        each = _converter(slot.value_type)
        return lambda values: [each(value) for value in values]
    if isinstance(slot, idl.NamespacedType):
        return functools.partial(_message, message_class("/".join(slot.namespaced_name())))
    return str if isinstance(slot, idl.AbstractGenericString) else _BASIC.get(slot.typename, int)
