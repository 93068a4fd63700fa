"""A sensor's samples as the content of its messages, as the registry describes them."""

from typing import Any

import numpy as np

from quadsim_ros.kernel import Records
from quadsim_ros.sensors.description import Message
from quadsim_ros.stack.messages.content import Content


def sensor_rows(message: Message, samples: Records) -> Content:
    """With a row for each sample, and without the header."""
    content: Content = {}
    for path, value in message.constants.items():
        is_text = isinstance(value, str)
        _put(content, path, value if is_text else np.repeat([value], len(samples), axis=0))
    for key, path in message.fields.items():
        _put(content, path, samples[key])
    return content


def _put(content: Content, path: str, rows: Any) -> None:
    if " " in path:
        for each, column in zip(path.split(), rows.T, strict=True):
            _put(content, each, column)
        return
    *parents, name = path.split(".")
    for parent in parents:
        content = content.setdefault(parent, {})
    content[name] = rows
    if name.endswith("covariance"):
        diagonals = rows.reshape(len(rows), -1)
        size = max(diagonals.shape[1], 3)
        content[name] = np.zeros((len(rows), size * size))
        content[name][:, :: size + 1] = diagonals
