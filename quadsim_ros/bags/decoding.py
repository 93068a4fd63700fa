"""Turns a channel's bytes into messages, by the bag's own definitions where it has them."""

import contextlib
import functools
import re
import struct
from collections.abc import Callable
from typing import Any

from quadsim_ros.bags.channel import Channel
from quadsim_ros.errors import InputError, install_hint

try:
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
except ImportError:
    raise InputError(install_hint("rosbags", "bags")) from None

# What a garbled message can raise,
UNREADABLE: tuple[type[Exception], ...] = (SerdeError, struct.error, ValueError, LookupError)
# and one whose definition in the bag is not the standard one, or holds itself.
UNREADABLE += (AssertionError, AttributeError, TypeError, RecursionError)


_standard_types = functools.cache(get_typestore)  # slow to make, and never changed


@functools.lru_cache(maxsize=256)
def decoder(channel: Channel) -> Callable[[bytes], Any] | None:
    """A function that deserialises a channel's messages; None if their type is not defined."""
    store = _standard_types(Stores.ROS2_JAZZY)
    # Only Humble writes bags without definitions, and its Range has no variance.
    if not channel.definition and channel.type == "sensor_msgs/msg/Range":
        store = _standard_types(Stores.ROS2_HUMBLE)
    with contextlib.suppress(TypesysError):
        types = get_types_from_msg(channel.definition, channel.type) if channel.definition else {}
        if any(store.fielddefs.get(name) != fields for name, fields in types.items()):
            store = get_typestore(Stores.EMPTY)
            unsigned = re.sub(r"(?m)^byte\b", "uint8", channel.definition)  # rosbags' has a sign
            store.register(get_types_from_msg(unsigned, channel.type))
    if channel.type not in store.types:
        return None
    return functools.partial(store.deserialize_cdr, typename=channel.type)
