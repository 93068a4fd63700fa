"""Serialises a message's content without ROS: one message, or many that differ only in numbers."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from quadsim_ros.stack.messages.content import Content, fields_in

# Makes a field's value. Each array in the content goes through the function that comes with it.
_Take: TypeAlias = Callable[[Any, Any], Any]
_Builder: TypeAlias = Callable[[Any, _Take], Any]
_DEFAULTS = {"geometry_msgs/msg/Quaternion": {"w": 1.0}}  # rosbags knows none but zero
_NUMPY_NAMES = {"byte": "int8", "char": "uint8"}


def _as_it_is(array: Any, dtype: Any) -> Any:
    return array


class Serialiser:
    """`types` is a type store of rosbags."""

    def __init__(self, types: Any) -> None:
        self._types, self._builder = types, functools.cache(self._message_builder)

    def one(self, kind: str, content: Content, take: _Take = _as_it_is) -> bytes:
        """The message of that type, such as "std_msgs/msg/String"."""
        return bytes(self._types.serialize_cdr(self._builder(kind)(content, take), kind))

    def _message_builder(self, kind: str) -> _Builder:
        fields = {name: self._field(*form) for name, form in self._types.fielddefs[kind][1]}
        make, blank = self._types.types[kind], _DEFAULTS.get(kind, {})
        defaults = {name: blank.get(name, default) for name, (_, default) in fields.items()}

        def build(content: Any, take: _Take) -> Any:
            given = fields_in(content, fields)
            # In the order of the fields, which is that of the bytes.
            built = {
                n: make_one(given[n], take) for n, (make_one, _) in fields.items() if n in given
            }
            return make(**defaults | built)

        return build

    def _field(self, form: Any, detail: Any) -> tuple[_Builder, Any]:
        """How to make a field of this form, and its default."""
        if form.name == "NAME":
            return self._builder(detail), self._builder(detail)({}, _as_it_is)
        if form.name == "BASE":
            if detail[0] == "string":
                return _as_it_is, ""
            number = np.dtype(_NUMPY_NAMES.get(detail[0], detail[0]))
            return lambda v, take: take(v, number) if isinstance(v, np.ndarray) else v, 0
        (inner_form, inner), length = detail
        if inner_form.name == "NAME" or inner[0] == "string":
            each = self._field(inner_form, inner)[0]
            return lambda values, take: [each(value, take) for value in values], []
        dtype = np.dtype(_NUMPY_NAMES.get(inner[0], inner[0]))

        def numbers(values: Any, take: _Take) -> Any:
            is_array = isinstance(values, np.ndarray)
            return np.ascontiguousarray(take(values, dtype) if is_array else values, dtype)

        return numbers, np.zeros(length if form.name == "ARRAY" else 0, dtype)


class RowSerialiser:
    """Serialises many messages of one topic at once, by filling in a template.

    Every array in the content has a row for each message. All else must be the same in every call.
    """

    def __init__(self, serialiser: Serialiser, kind: str) -> None:
        self._one, self._kind = serialiser.one, kind
        self._places: Any = None

    def rows(self, content: Content) -> list[bytes]:
        """A message for each row, of which there must be at least one."""
        columns = []

        def collect(array: Any, dtype: Any) -> Any:
            columns.append(
                np.ascontiguousarray(array, dtype).view(np.uint8).reshape(len(array), -1)
            )
            return np.zeros(array.shape[1:], dtype)[()]

        def mark(array: Any, dtype: Any) -> Any:
            shape = array.shape[1:]
            return np.frombuffer(b"A" * dtype.itemsize * int(np.prod(shape)), dtype).reshape(shape)[
                ()
            ]

        blank = np.frombuffer(self._one(self._kind, content, collect), np.uint8)
        if self._places is None:  # they are where zeros and marks give different bytes
            marked = np.frombuffer(self._one(self._kind, content, mark), np.uint8)
            self._places = np.flatnonzero(blank != marked)
        table = np.tile(blank, (len(columns[0]), 1))
        table[:, self._places] = np.hstack(columns)
        messages: list[bytes] = table.view(f"V{len(blank)}").ravel().tolist()
        return messages
