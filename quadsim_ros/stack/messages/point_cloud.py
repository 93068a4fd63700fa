"""A PointCloud2 that describes an array of points."""

import sys

from quadsim_ros.kernel import Records
from quadsim_ros.stack.messages.content import Content

_DATATYPES = {
    "i1": 1,
    "u1": 2,
    "i2": 3,
    "u2": 4,
    "i4": 5,
    "u4": 6,
    "f4": 7,
    "f8": 8,
}  # PointField's


def cloud_content(points: Records, is_dense: bool = True) -> Content:
    """Without the header and the data, for records in one row or in several.

    A cloud `is_dense` if no point is NaN.
    """
    height, width = (1, *points.shape)[-2:]
    described = (points.dtype.fields or {}).items()
    return {
        "height": height,
        "width": width,
        "fields": [(name, at, _DATATYPES[kind.str[1:]], 1) for name, (kind, at, *_) in described],
        "is_bigendian": sys.byteorder == "big",
        "point_step": points.itemsize,
        "row_step": points.itemsize * width,
        "is_dense": is_dense,
    }
