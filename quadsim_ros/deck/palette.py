"""The deck's colours."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Colour: TypeAlias = tuple[int, int, int]

FRONT, REAR = (255, 140, 50), (80, 160, 245)
HULL, FRAME, MOTOR = (232, 234, 240), (120, 128, 142), (58, 62, 72)
THRUST, PLAN, TRAIL = (110, 225, 150), (95, 220, 225), (255, 170, 80)
ZENITH, HORIZON = (30, 40, 60), (70, 84, 108)
GROUND, GRID, GRID_BOLD = (52, 60, 74), (84, 94, 112), (100, 112, 134)
SHADOW = (0, 0, 0)
GOOD, CAUTION, ALARM, FAINT = "#69db7c", "#ffd43b", "#ff6b6b", "#9aa3b2"
PLAIN = "#e8eaf0"
CURVES = ("#ff8c32", "#50a0f5", "#6ee196", "#e876c8", "#ffe164", "#9d8cff", "#5fdce1", "#c9ced8")


def linear(colours: ArrayLike) -> NDArray[np.uint8]:
    """Convert sRGB colours to linear light, which viser expects for a batch of meshes."""
    return np.asarray(255 * np.divide(colours, 255) ** 2.2, dtype=np.uint8)


CLOUD_LOW, CLOUD_HIGH = (0, 90, 255), (255, 30, 120)
