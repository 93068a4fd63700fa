"""The messages of every tick, written and read as bytes.

Converting one to or from Python objects costs more than the tick's physics and control together.
rclpy still serialises the first, and deserialises each that is shaped unlike the one before.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from rclpy.serialization import deserialize_message, serialize_message

from quadsim_ros.bags.cdr import FRAME_ID, Cursor, leading_stamp, set_stamp
from quadsim_ros.kernel import Floats
from quadsim_ros.nodes.support.messages import BadMessageError

# From just past the header: the offset of each double that matters.
Locate: TypeAlias = Callable[[Cursor], list[int]]
Content = TypeVar("Content")


def stamp_of(data: bytes) -> int:
    """The stamp in a serialised message's header, in ns."""
    if len(data) < FRAME_ID:
        raise BadMessageError("it is too short")
    return leading_stamp(data)


def decoded(data: bytes, kind: Any) -> Any:
    """The message of class `kind` in these bytes. Raises BadMessageError if they are none."""
    try:
        return deserialize_message(data, kind)
    except Exception:  # each middleware raises its own
        raise BadMessageError(f"it is no {kind.__name__}") from None


def _find(data: bytes, locate: Locate) -> tuple[Cursor, Any]:
    cursor = Cursor(data, FRAME_ID)
    cursor.skip_string()
    return cursor, (np.array(locate(cursor), np.intp)[:, None] + np.arange(8)).ravel()


class MessageTemplate:
    """A message whose stamp and numbers change, and nothing else. `locate` walks to its end."""

    def __init__(self, message: Any, locate: Locate) -> None:
        data = serialize_message(message)
        cursor, self._places = _find(data, locate)
        # rclpy may leave room at the end, which strict readers of a bag refuse.
        self._data = bytearray(data[: cursor.offset])
        self._bytes = np.frombuffer(self._data, np.uint8)
        self._values = np.zeros(len(self._places) // 8)
        self._value_bytes = self._values.view(np.uint8)

    def filled(self, stamp: int, values: ArrayLike) -> bytes:
        """The serialised message with this stamp, in ns, and these numbers."""
        set_stamp(self._data, stamp)
        self._values[:] = values
        self._bytes[self._places] = self._value_bytes
        return bytes(self._data)


class FieldReader:
    """`learn` sees a message of each new shape, refuses it or says where its numbers are."""

    def __init__(self, kind: Any, learn: Callable[[Any], Locate]) -> None:
        self._kind, self._learn, self._length = kind, learn, -1
        self._skeleton, self._shape = np.zeros(0, np.intp), b""

    def values(self, data: bytes) -> Floats:
        """The located numbers of a serialised message, in the order that `learn` gave."""
        table = np.frombuffer(data, np.uint8)
        if len(data) != self._length or table[self._skeleton].tobytes() != self._shape:
            self._length = -1
            cursor, self._places = _find(data, self._learn(decoded(data, self._kind)))
            self._skeleton = np.array(cursor.skeleton, np.intp)
            self._shape, self._length = table[self._skeleton].tobytes(), len(data)
            self._number = np.dtype("<f8" if data[1] & 1 else ">f8")
        values: Floats = table[self._places].view(self._number)
        return values


class Memo(Generic[Content]):
    """Deserialises and reads a message again only when more than its stamp has changed."""

    def __init__(self, kind: Any, read: Callable[[Any], Content]) -> None:
        self._kind, self._read = kind, read
        self._body: bytes | None = None

    def content(self, data: bytes) -> Content:
        """What `read` makes of these bytes."""
        if data[FRAME_ID:] != self._body:
            self._content, self._body = self._read(decoded(data, self._kind)), data[FRAME_ID:]
        return self._content
