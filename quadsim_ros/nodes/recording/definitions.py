"""Writes a message's definition in the .msg format.

The definition comes from the class, since not every installation has the .msg files.
"""

import functools
from typing import Any

from rosidl_parser import definition as idl

from quadsim_ros.nodes.support.from_content import message_class

_SEPARATOR = "=" * 80
_NO_FIELDS = f"uint8 {idl.EMPTY_STRUCTURE_REQUIRED_MEMBER_NAME}\n"  # as on the wire
_MSG_NAMES = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}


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
