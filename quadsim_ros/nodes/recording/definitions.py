"""Finds a message's class by its name, and writes its definition in the .msg format.

The definition comes from the class, since not every installation has the .msg files.
"""

import functools
import importlib
import inspect
from typing import Any

from rosidl_parser import definition as idl

_SEPARATOR = "=" * 80
_NO_FIELDS = f"uint8 {idl.EMPTY_STRUCTURE_REQUIRED_MEMBER_NAME}\n"  # as on the wire
_MSG_NAMES = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}


def message_class(name: str) -> Any:
    """Of a name such as "std_msgs/msg/String". Raises ImportError if it is not installed."""
    package, _, kind = name.rpartition("/")
    module = importlib.import_module(package.replace("/", "."))
    # The messages inside an action or a service are only in the module that defines it.
    for holder in (module, *filter(inspect.ismodule, vars(module).values())):
        if hasattr(holder, kind):
            return getattr(holder, kind)
    raise ImportError(f"{module.__name__} has no {kind}")


@functools.cache
def definition_of(kind: Any) -> str:
    """Its fields, and after them those of each type inside it, as rosbag2 stores them."""
    inner: list[str] = []
    text = _fields(kind, inner)
    for name in inner:  # which grows as the types are read
        text += f"{_SEPARATOR}\nMSG: {_short(name)}\n{_fields(message_class(name), inner)}"
    return text


def _short(name: str) -> str:
    return name.replace("/msg/", "/")


def _fields(kind: Any, inner: list[str]) -> str:
    pairs = zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True)
    return "".join(f"{_written(slot, inner)} {name}\n" for name, slot in pairs) or _NO_FIELDS


def _written(slot: Any, inner: list[str]) -> str:
    """A field's type. A message type is added to `inner`."""
    limit = f"<={slot.maximum_size}" if hasattr(slot, "maximum_size") else ""
    if isinstance(slot, idl.AbstractNestedType):
        return f"{_written(slot.value_type, inner)}[{getattr(slot, 'size', limit)}]"
    if isinstance(slot, idl.AbstractWString):
        return "wstring"  # with a limit, rosbags could not open the bag at all
    if isinstance(slot, idl.AbstractString):
        return f"string{limit}"
    if isinstance(slot, idl.NamespacedType):
        if (name := "/".join(slot.namespaced_name())) not in inner:
            inner.append(name)
        return _short(name)
    return str(_MSG_NAMES.get(slot.typename, slot.typename))
