"""The form of a message's content, and the parts that many messages have."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from quadsim_ros.events import INFO, Event
from quadsim_ros.kernel import NANOSECONDS, nanoseconds

# A message's fields by name; those left out have their defaults. A message inside it may also be
# given as all its fields in order, as a vector is.
Content: TypeAlias = dict[str, Any]


def fields_in(content: Any, names: Iterable[str]) -> Mapping[str, Any]:
    """The content by name, for a message with these fields. An array has them on its last axis."""
    if isinstance(content, dict):
        return content
    return dict(zip(names, content.T if isinstance(content, np.ndarray) else content, strict=True))


def header(stamp: Any, frame: str = "") -> Content:
    """A Header, from a stamp in ns."""
    return {"stamp": divmod(stamp, NANOSECONDS), "frame_id": frame}


def status(
    name: str, values: Mapping[str, Any], level: int = INFO, message: str = "", source: str = ""
) -> Content:
    """A DiagnosticStatus with the values as text, and `source` as its hardware_id."""
    pairs = [(key, str(value)) for key, value in values.items()]
    return {
        "level": level,
        "name": name,
        "message": message,
        "hardware_id": source,
        "values": pairs,
    }


def event_content(event: Event, epoch: int, source: str) -> Content:
    """For `events`. `source` is the role of the node that tells it."""
    entry = status(event.kind, {"time": event.time}, event.level, event.detail, source)
    return {"header": header(epoch + nanoseconds(event.time)), "status": [entry]}
