"""Reads and sets fields of a serialised message, without deserialising the rest."""

import struct
from collections.abc import Callable, Hashable
from typing import Any

from quadsim_ros.kernel import NANOSECONDS

_PAYLOAD = 4  # after the encapsulation header, whose second byte gives the byte order
FRAME_ID = _PAYLOAD + 8  # in a message that starts with a Header
_STAMPS = (struct.Struct(">iI"), struct.Struct("<iI"))
_COUNTS = (struct.Struct(">I"), struct.Struct("<I"))


def leading_stamp(data: bytes) -> int:
    """The stamp, in ns, of a message that starts with a Header or a Time."""
    seconds, fraction = _STAMPS[data[1] & 1].unpack_from(data, _PAYLOAD)
    return int(seconds * NANOSECONDS + fraction)


def set_stamp(data: bytearray, stamp: int) -> None:
    """Write a stamp, in ns, into such a message."""
    _STAMPS[data[1] & 1].pack_into(data, _PAYLOAD, *divmod(stamp, NANOSECONDS))


def string_data(data: bytes) -> str:
    """The text of a serialised std_msgs/String."""
    return Cursor(data).string()


class Cursor:
    """Walks through a message, and finds where its numbers are.

    They are in the same places in every message of its length that has the same `skeleton`.
    """

    def __init__(self, data: bytes, offset: int = _PAYLOAD) -> None:
        self._data, self.offset = data, offset
        self.skeleton = [1]  # the offsets of the byte order, and of every count and string

    def count(self) -> int:
        """Read a 32-bit length, as stands before a sequence or a string."""
        start = self.numbers(1, size=4)[0]
        self.skeleton += range(start, self.offset)
        return int(_COUNTS[self._data[1] & 1].unpack_from(self._data, start)[0])

    def skip_string(self) -> range:
        """Pass over a string, and return the offsets of its bytes, with the closing zero."""
        span = self.numbers(self.count(), size=1)
        self.skeleton += span
        return span

    def string(self) -> str:
        """Read a string."""
        span = self.skip_string()
        return self._data[span.start : span.stop - 1].decode()

    def constant(self, words: int) -> None:
        """Pass over 32-bit values that are to count as part of the skeleton."""
        for _ in range(words):
            self.count()

    def numbers(self, count: int, size: int = 8) -> range:
        """Pass over `count` aligned numbers of `size` bytes each, and return their offsets."""
        start = self.offset + ((_PAYLOAD - self.offset) % size if count else 0)
        self.offset = start + count * size
        if self.offset > len(self._data):
            raise ValueError("the message ends too soon")
        return range(start, self.offset, size)


class Restamper:
    """For a message that seldom changes but for its stamp. `serialise` takes its content."""

    def __init__(self, serialise: Callable[[Any], bytes]) -> None:
        self._serialise, self._data = serialise, bytearray()
        self._key: Hashable = None

    def stamped(self, stamp: int, key: Hashable, content: Callable[..., Any], *of: Any) -> bytes:
        """The message with this stamp. `content(*of)` is asked again only when `key` changes."""
        if key != self._key:
            self._key, self._data = key, bytearray(self._serialise(content(*of)))
        set_stamp(self._data, stamp)
        return bytes(self._data)
