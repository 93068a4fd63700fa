"""What is drawn of an obstacle or a vehicle: shapes and meshes, each with its place and colour."""

import contextlib
from typing import NamedTuple

from quadsim_ros.errors import InputError
from quadsim_ros.formats.mesh import Mesh
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.schema import Vector
from quadsim_ros.maths.quaternions import (
    IDENTITY,
    Quaternion,
    compose,
    tilting_to,
    to_body,
    to_world,
)
from quadsim_ros.maths.rotations import from_rpy_degrees
from quadsim_ros.maths.vectors import ZERO, subtract, vector
from quadsim_ros.specs.appearance import per_axis
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.stack.drawing.textures import textured


class Piece(NamedTuple):
    """A `colour`, from 0 to 1, replaces a mesh's own looks."""

    form: Mesh | str  # or "box", "cylinder" or "sphere", 1 m across
    scale: Vector
    colour: Vector | None
    position: Vector = ZERO
    orientation: Quaternion = IDENTITY


def obstacle_pieces(obstacle: Obstacle) -> list[Piece]:
    """From its `position`, along the world's axes. One that is not `visible` has none."""
    if not obstacle.visible:
        return []
    scale, colour, turn = obstacle.mesh_scale, obstacle.colour, from_rpy_degrees(obstacle.rpy_deg)
    if obstacle.texture:
        return [Piece(textured(obstacle), scale, None, ZERO, turn)]
    if obstacle.shape == "capsule":  # so that capsules of any proportions share their meshes
        across, _, height = obstacle.extent
        ends = [to_world(turn, (0.0, 0.0, side * (height - across) / 2)) for side in (-1, 1)]
        middle = Piece("cylinder", (across, across, height - across), colour, ZERO, turn)
        balls = [Piece("sphere", scale, colour, end, turn) for end in ends]
        return [middle, *balls] if height > across else balls[:1]
    form = "sphere" if obstacle.shape == "ellipsoid" else obstacle.mesh or obstacle.shape
    return [Piece(form, scale, colour, ZERO, turn)]


def needs_mesh(obstacle: Obstacle) -> bool:
    """Whether it is drawn with a Mesh."""
    return obstacle.visible and bool(obstacle.texture or obstacle.shape in ("mesh", "cone"))


def vehicle_pieces(vehicle: Vehicle) -> dict[int | None, list[Piece]]:
    """Under None those in the body frame, and under a rotor's number those in its hub's frame.

    A mesh that cannot be read is left out.
    """
    pieces: dict[int | None, list[Piece]] = {}
    for each in vehicle.mesh or ():
        position, turn, number = each.position, from_rpy_degrees(each.rpy_deg), None
        if each.rotor is not None and each.rotor < len(vehicle.rotors):
            rotor = vehicle.rotors[number := each.rotor]
            x, y, z, w = tilt = tilting_to(vector(rotor.direction.tolist()))
            position = to_body(tilt, subtract(position, rotor.position))
            turn = compose((-x, -y, -z, w), turn)
        with contextlib.suppress(InputError):
            piece = Piece(load_mesh(each.file), per_axis(each.scale), each.colour, position, turn)
            pieces.setdefault(number, []).append(piece)
    return pieces
