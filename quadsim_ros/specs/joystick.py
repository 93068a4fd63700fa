"""The joystick map: which axis and button does what."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from quadsim_ros.formats.schema import FieldError, Vector, field, read
from quadsim_ros.specs.presets import read_merged

_INDEX = (0, 255)


def _check_sign(sign: int) -> None:
    if sign == 0:
        raise FieldError("sign", "must be 1 or -1")


@dataclass(frozen=True, kw_only=True)
class Stick:
    """The axis of a Joy message that gives one stick."""

    axis: int = field("index in Joy.axes", limits=_INDEX)
    sign: int = field("1, or -1 to reverse it", 1, limits=(-1, 1))

    def __post_init__(self) -> None:
        _check_sign(self.sign)


@dataclass(frozen=True, kw_only=True)
class Switch:
    """An on/off input, from either a button or an axis of a Joy message."""

    button: int | None = field("index in Joy.buttons; each press toggles", None, limits=_INDEX)
    axis: int | None = field("index in Joy.axes; on when high", None, limits=_INDEX)
    sign: int = field("1, or -1 to reverse the axis", 1, limits=(-1, 1))

    def __post_init__(self) -> None:
        _check_sign(self.sign)
        if (self.button is None) == (self.axis is None):
            raise FieldError("button", "give either button or axis, and set the other to null")


@dataclass(frozen=True, kw_only=True)
class JoystickMap:
    """The content of a joystick file: its sticks and switches, and how the sticks are shaped."""

    name: str = field("a name for logs", "joystick")
    driver: Literal["game_controller_node", "joy_node"] = field("of the joy package", "joy_node")
    roll: Stick = field("positive rolls right")
    pitch: Stick = field("positive pitches forward")
    yaw: Stick = field("positive turns left")
    throttle: Stick = field("positive climbs")
    dead_zone: float = field("share of a stick's travel that does nothing", 0.03, limits=(0, 0.5))
    hover_at_centre: bool = field("for a throttle stick that springs back", False)
    rate: Vector = field("roll, pitch, yaw rate per stick", (3.0, 3.0, 2.0), "rad/s", (0, 35))
    expo: Vector = field("and per stick squared", (7.0, 7.0, 1.5), "rad/s", (0, 35))
    max_bank_deg: float = field("at full stick in self-level", 30.0, "deg", (1, 80))
    start_in_acro: bool = field("or else in self-level", False)
    arm: Switch = field("arms at low throttle, and disarms")
    mode: Switch | None = field("on is acro", None)
    control: Switch | None = field("takes control, and returns it", None)
    reset: Switch | None = field("resets the simulator", None)

    @property
    def needs(self) -> tuple[int, int]:
        """How many axes and buttons a Joy message must have."""
        parts = [part for part in vars(self).values() if isinstance(part, Stick | Switch)]
        axes = [part.axis for part in parts if part.axis is not None]
        buttons = [p.button for p in parts if isinstance(p, Switch) and p.button is not None]
        return max(axes) + 1, max(buttons, default=-1) + 1


def load_joystick(source: str | Path) -> JoystickMap:
    """Load and check a joystick map, by a preset's name or a path."""
    return read(JoystickMap, read_merged("joystick", source))
