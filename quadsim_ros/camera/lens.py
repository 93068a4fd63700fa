"""A pinhole at a place in the world, and the ray through each of its pixels."""

from typing import Annotated, TypeAlias

from quadsim_ros.camera.mount import OPTICAL
from quadsim_ros.formats.schema import Vector
from quadsim_ros.geometry.shapes import Shape
from quadsim_ros.kernel import Record, Records, kernel, layout
from quadsim_ros.maths.quaternions import (
    QUATERNION,
    Quaternion,
    compose,
    quaternion,
    to_body,
    to_world,
)
from quadsim_ros.maths.vectors import VECTOR, add, add_scaled, vector
from quadsim_ros.physics.state import BodyState
from quadsim_ros.specs.camera import Camera

LENS = layout(
    position=VECTOR,
    orientation=QUATERNION,  # of the optical frame, in the world
    focal_length="f8",
    centre=("f8", (2,)),
    size=("i8", (2,)),  # columns, rows
)
Lens: TypeAlias = Annotated[Record, LENS]
Lenses: TypeAlias = Annotated[Records, LENS]
# The ray through the first pixel, and what a column and a row add to it. Every ray is 1 m long
# on the optical axis, so a distance counted in rays is a depth.
Fan: TypeAlias = tuple[Vector, Vector, Vector]


def set_optics(lens: Lens, camera: Camera, margin: tuple[int, int]) -> None:
    """Give it the camera's pixels, with so many more columns and rows on each side."""
    lens["focal_length"] = camera.focal_length
    lens["centre"] = camera.centre[0] + margin[0], camera.centre[1] + margin[1]
    lens["size"] = camera.width + 2 * margin[0], camera.height + 2 * margin[1]


def optical_pose(camera: Camera, body: BodyState, link: Quaternion) -> tuple[Vector, Quaternion]:
    """Of the optical frame in the world. `link` is the camera link's orientation on the body."""
    attitude = quaternion(body["orientation"].tolist())
    position = add(vector(body["position"]), to_world(attitude, camera.position))
    return position, compose(attitude, compose(link, OPTICAL))


@kernel
def world_fan(lens: Lens) -> Fan:
    """The lens's rays, in the world frame."""
    turn, pixel = quaternion(lens["orientation"]), 1.0 / lens["focal_length"]
    first = (-lens["centre"][0] * pixel, -lens["centre"][1] * pixel, 1.0)
    return (
        to_world(turn, first),
        to_world(turn, (pixel, 0.0, 0.0)),
        to_world(turn, (0.0, pixel, 0.0)),
    )


@kernel
def fan_in(shape: Shape, fan: Fan) -> Fan:
    """A fan in the world frame, turned into the shape's own axes."""
    turn = quaternion(shape["orientation"])
    return to_body(turn, fan[0]), to_body(turn, fan[1]), to_body(turn, fan[2])


@kernel
def ray_through(fan: Fan, column: int, row: int) -> Vector:
    """The ray through a pixel's middle, in the fan's frame."""
    return add_scaled(add_scaled(fan[0], fan[2], float(row)), fan[1], float(column))
