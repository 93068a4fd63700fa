"""A push on a vehicle that lasts until the next."""

from dataclasses import dataclass

from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.schema import Vector, read
from quadsim_ros.maths.quaternions import Quaternion, to_body, to_world
from quadsim_ros.specs.world import Push

HELD, RELEASED = "held: ", "released"


@dataclass(frozen=True)
class HeldWrench:
    """In N and N m. Both turn with the vehicle if `in_body`, and are in the world frame if not."""

    force: Vector
    torque: Vector
    in_body: bool

    def __post_init__(self) -> None:
        read(
            Push, wrap({"force": self.force, "torque": self.torque, "duration": 1}, "")
        )  # its limits

    def __bool__(self) -> bool:
        return any(self.force + self.torque)

    def __str__(self) -> str:
        """As the detail of its event."""
        if not self:
            return RELEASED
        force, torque = (", ".join(f"{x:g}" for x in part) for part in (self.force, self.torque))
        frame = "body" if self.in_body else "world"
        return f"{HELD}[{force}] N and [{torque}] N m in the {frame} frame"

    def as_inputs(self, orientation: Quaternion) -> tuple[Vector, Vector]:
        """The force in the world frame, and the torque in the body's."""
        if self.in_body:
            return to_world(orientation, self.force), self.torque
        return self.force, to_body(orientation, self.torque)
